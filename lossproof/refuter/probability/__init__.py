"""Probability models: small Bayesian networks that give densities a value."""
