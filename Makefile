PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo compiled test lint benchmark-tools

demo: .venv/.installed
	$(BIN)/kgbrief demo

# Or each process that a test starts would compile the kernels, and where no bytecode is written the sources too.
compiled: .venv/.installed-dev
	$(BIN)/python -m compileall -q alembic api_client kgbrief models workers
	folder=$$(mktemp -d) && $(BIN)/kgbrief demo --db $$folder/demo.db >/dev/null && \
		$(BIN)/kgbrief topics --db $$folder/demo.db >/dev/null && \
		$(BIN)/kgbrief match examples/observatories.csv --db $$folder/demo.db >/dev/null && rm -r $$folder

test: compiled
	$(BIN)/pytest -n 3 --dist loadfile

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
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	@# pip would compile on one core, and the packages' own tests too.
	-$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib
	touch $@ .venv/.installed
