"""A document as a derivation, in which every step must be proved."""
