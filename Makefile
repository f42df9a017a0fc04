PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt
export HF_HUB_DISABLE_TELEMETRY := 1

.PHONY: demo test lint bench

demo: .venv/.local
	$(BIN)/jailgauge demo

test: .venv/.dev
	$(BIN)/python tests/prepare.py
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .venv-inspect/.installed
	$(BIN)/python benchmarks/workload.py .venv-inspect/bin/python

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local .venv/.dev: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable ".[$*]"
	touch $@

.venv-inspect/.installed:
	$(PYTHON) -m venv .venv-inspect
	.venv-inspect/bin/python -m pip install --quiet inspect-ai==0.3.298 openai==3.76.1
	touch $@
