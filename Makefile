PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCH := $(VENV)-bench
BENCHMARKS ?= reach proving proofreading fitting sine audit losses slips
PARALLEL := -n auto --dist loadfile
# One or two files for each stage.
QUICK := tests/test_doctests.py \
	$(addprefix tests/lossproof/,test_imports.py test_plugin.py checking/test_verification.py \
	notation kernel/test_rules.py kernel/test_guards.py refuter/test_evaluation.py \
	cli/test_verify.py losscheck/test_calling.py datafiles report/test_structure.py) \
	$(addprefix tests/numerics/,test_inputs.py test_linear.py)

.DEFAULT_GOAL := help
.PHONY: help verify quick test lint sine report bench accuracy clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## /{printf "make %-9s %s\n", $$1, $$2}' Makefile

verify: $(VENV)/.examples ## Prove every derivation and run the worked examples
	@log=$$(mktemp); $(BIN)/pytest -q $(PARALLEL) tests/examples >"$$log" 2>&1 & examples=$$!; \
	$(BIN)/lossproof verify --brief derivations examples/least_squares.tex; status=$$?; \
	printf '\nWorked examples\n'; wait $$examples || status=1; \
	cat "$$log"; rm "$$log"; exit $$status

quick: $(VENV)/.dev ## Run some tests of every stage, in under a minute
	$(BIN)/pytest -q $(PARALLEL) $(QUICK)

test: $(VENV)/.dev ## Run every test; choose with ARGS="-k huber"
	$(BIN)/pytest $(PARALLEL) $(ARGS)

lint: $(VENV)/.dev ## Run ruff on all code, and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

sine: $(VENV)/.dev ## Run the sine experiment and draw build/sine.png
	@mkdir -p build
	$(BIN)/lossproof sine --plot build/sine.png

report: $(VENV)/.dev ## Write the report to site/index.html
	$(BIN)/lossproof report --out site

bench: $(BENCH)/.bench ## Time each feature beside its peers; choose with BENCHMARKS="fitting"
	@for name in $(BENCHMARKS); do $(BENCH)/bin/python -m benchmarks.$$name || exit; done

accuracy: $(VENV)/.dev ## Count correct digits on the NIST problems in ../shared/nist
	@$(BIN)/python -m benchmarks.accuracy

clean: ## Remove the environments and what was built
	rm -rf $(VENV) $(BENCH) build site

# A stamp is named after the extra that it installs. A Python that is newer than the pinned versions
# has no wheels of them, and building NumPy takes a compiler, so there the pins are let go.
INSTALL = $(@D)/bin/pip install --quiet --disable-pip-version-check -e '.[$(subst .,,$(@F))]'
$(VENV)/.examples $(VENV)/.dev $(BENCH)/.bench: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lossproof needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Setting up $(@D) ..."
	@test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	@$(INSTALL) --only-binary :all: -c constraints.txt >$(@D)/pinned.log 2>&1 || { \
	echo "The pinned versions do not install here (see $(@D)/pinned.log). Taking the newest ..."; \
	$(INSTALL) --prefer-binary; }
	@touch $@
