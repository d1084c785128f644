PYTHON ?= python3
BIN := .venv/bin
SELECTED := not slow

.PHONY: setup demo docs test test-all

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@

demo: setup
	$(BIN)/skillstack train experiment=ant_skills run_dir=runs/ant_skills
	$(BIN)/skillstack play runs/ant_skills

docs: setup
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

test: docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q skillstack
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m "$(SELECTED)"

test-all: SELECTED :=
test-all: test
