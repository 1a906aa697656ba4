- id: lossproof
  name: lossproof
  description: Check every step of the derivations in derivations/.
  language: python
  entry: lossproof verify
  # Named, so that a missing folder fails instead of falling back on the bundled derivations.
  args: [derivations]
  # Deleting a helper can break a derivation, and pre-commit does not count a deleted file.
  always_run: true
  pass_filenames: false
- id: lossproof-proofread
  name: lossproof proofread
  description: Look for slips in the mathematics of LaTeX, Markdown and notebooks.
  language: python
  entry: lossproof proofread --brief
  files: (?i)\.(tex|md|markdown|qmd|rmd|ipynb|rst)$
  # It uses every core by itself, and reads an included file through the one that includes it.
  require_serial: true
