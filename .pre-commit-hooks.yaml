- id: lossproof
  name: lossproof
  description: Check every step of the derivations in derivations/.
  language: python
  entry: lossproof verify
  # Named, so that a missing folder fails instead of falling back on the bundled derivations.
  args: [derivations]
  # A change to any Python file can break a derivation that imports it, so all are checked.
  types: [python]
  pass_filenames: false
