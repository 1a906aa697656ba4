"""Checking: one step against the prover and the refuter, and a derivation line by line."""
