"""Expectations on small probability tables, and under laws. Read outcomes first."""
