PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint wheel-check benchmarks

run: .venv/ready
	$(BIN)/python -m runner +experiment=split_sweep

test: .venv/ready-dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal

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
	touch $@

.venv/ready-%: .venv/ready
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
