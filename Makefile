PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint docs install-check

demo: $(VENV)/.has-jaxfs
	$(BIN)/jaxfs demo

test: $(VENV)/.has-test
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs
	$(BIN)/mkdocs build

# Installs the committed tree from its git URL, as a wheel, and runs it outside the checkout.
install-check:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && cd "$$scratch" && \
	$(PYTHON) -m venv env && env/bin/pip install --quiet "git+file://$(CURDIR)" && \
	test -f env/lib/*/site-packages/jaxfs/py.typed && \
	printf 'a,b,y\n1,5,no\n2,3,no\n8,4,yes\n9,4,yes\n' > table.csv && \
	export XDG_CACHE_HOME="$$scratch" && \
	env/bin/jaxfs demo && env/bin/jaxfs select table.csv --labels y

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-jaxfs: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[$*]"
	touch $@
