"""Integrals and infinite sums, with certified bounds. Read tracing first."""
