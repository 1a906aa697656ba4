"""The search for integrals and series. `normal` is the way in."""
