"""A step as a statement about finite sums and matrices of known shapes."""
