"""Proofreading: what a document says, and a verdict on each of its steps."""
