PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark-tools

demo: .venv/.installed
	$(BIN)/kgbrief demo

test: .venv/.installed-dev
	@# Or, where Python is told to write no bytecode, each process that a test starts compiles all sources again.
	$(BIN)/python -m compileall -q alembic api_client kgbrief models workers
	$(BIN)/pytest -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark-tools: .venv/.installed-benchmarks

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ .venv/.installed
