PYTHON ?= python3
BIN := .venv/bin

.PHONY: run quick test lint wheel-check benchmarks

run: .venv/ready
	$(BIN)/python -m runner +experiment=split_sweep

test: .venv/ready-dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal

# Without the tests that start processes, draw many reports or simulate at length.
SLOW := tests/cli tests/evaluate tests/store tests/test_docs.py tests/test_final_model.py \
	tests/test_results.py tests/api/test_presets.py tests/stats/test_intervals.py \
	tests/stats/test_steady.py tests/studies/test_permutation_test.py tests/studies/test_references.py

quick: .venv/ready-dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal $(SLOW:%=--ignore=%)

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-check: .venv/ready
	bash .ci/wheel-check $(BIN)/python

benchmarks: .venv/ready-benchmarks
	$(BIN)/python -m benchmarks

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	$(BIN)/python -m compileall -q runner
	touch $@

.venv/ready-%: .venv/ready
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
