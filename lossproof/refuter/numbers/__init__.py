"""Certified real numbers: rationals, balls, derivatives and signs."""
