"""Search for proofs about matrices: normal forms of words, traces and determinants, and signs."""
