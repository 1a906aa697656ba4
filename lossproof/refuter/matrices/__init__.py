"""Small exact matrices: their arithmetic, their evaluation, and examples with a structure."""
