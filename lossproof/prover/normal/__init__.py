"""The normal form of a term: one rewriter for each kind of atom."""
