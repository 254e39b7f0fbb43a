PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo.prism

# Many tests start a process, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest

demo: .venv/installed
	@mkdir -p $(dir $(DEMO)) && rm -f $(DEMO)
	$(BIN)/prismdb add $(DEMO) examples/conversation.jsonl --source chat
	$(BIN)/prismdb recall $(DEMO) "When is the bakery opening?" --budget 120
	$(BIN)/prismdb recall $(DEMO) "What exercise do I do?" --budget 70

test: .venv/installed-dev
	@$(MAKE) --no-print-directory -j 2 lint pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check prismdb bench examples
	$(BIN)/mypy
	$(BIN)/lint-imports

# One worker more than CI has cores, since many tests wait for the disk or for another process.
# OpenMP and BLAS would keep threads spinning on the other workers' cores.
pytest: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --editable ".[dev]"
	@touch $@ .venv/installed
