"""Training losses with one slip each, and their correct twins."""
