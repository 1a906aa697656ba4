"""Worlds: values for every symbol, drawn at random and repaired to meet the assumptions."""
