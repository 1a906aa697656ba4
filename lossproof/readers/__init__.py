"""Readers turn a user's files into derivations."""
