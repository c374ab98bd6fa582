PYTHON ?= python3
BIN := .venv/bin
TREES := . examples/minimal examples/monorepo examples/setup examples/onboarding/after \
	examples/in-place examples/checks examples/packs/shop examples/packs/billing

.PHONY: setup instructions instructions-check test axe formatters coverage conformance bench compare lint generated

setup: .venv/installed-dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each target installs only what it needs: the command alone, or with an extra of pyproject.toml.
.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q instructc compiler schemas targets
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

instructions: .venv/installed
	for tree in $(TREES); do $(BIN)/instructc build -C $$tree || exit 1; done

instructions-check: .venv/installed
	for tree in $(TREES); do $(BIN)/instructc check --strict -C $$tree || exit 1; done
	$(BIN)/instructc guard --all

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto

# For the accessibility tests of the report, which skip without it.
axe:
	bash -c 'source tools/need.sh && need_node && need_axe'

# For the tests with real formatters and linters, which skip without them. They need Node 22 on the PATH.
formatters:
	bash -c 'source tools/need.sh && need_node && need_formatters'

coverage: setup
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest --numprocesses auto
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

# CLIENTS=latest takes the newest releases in place of the pinned ones.
conformance: .venv/installed-test
	tests/conformance/run $(CLIENTS)

bench: .venv/installed-mcp
	tools/bench $(SIZES)

compare: .venv/installed-test
	tools/compare

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Tests fail when these files are out of date.
generated: .venv/installed-test
	$(BIN)/python -m tools.generated
