name: verify

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.x"] # the oldest and the newest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      - run: make verify

  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make lint test ARGS=--ignore=tests/examples

  # Without these libraries, the tests of losses written in them are skipped.
  pytorch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install -c constraints.txt -e '.[dev]' torch jax
      - run: python -c 'import jax, torch'
      - run: pytest -n auto tests/lossproof/losscheck

  # The plugin is loaded by every pytest in an environment, and must leave other projects alone.
  old-pytest:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        pytest: ["6.2.5", "7.1.3"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install . pytest==${{ matrix.pytest }}
      - run: |
          echo 'def test_it(pytestconfig): assert pytestconfig.pluginmanager.has_plugin("lossproof")' > test_it.py
          pytest test_it.py
        working-directory: ${{ runner.temp }}
