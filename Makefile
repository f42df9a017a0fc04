PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt
export HF_HUB_DISABLE_TELEMETRY := 1
SERVERS := $(CURDIR)/.servers
CONDA_CREATE := micromamba create --yes --quiet --override-channels --channel conda-forge --prefix

.PHONY: demo check test lint bench bench-judge servers

demo: .venv/.local
	$(BIN)/jailgauge demo

check: lint
	$(BIN)/pytest -n auto --maxprocesses 8 -m "not slow"

test: .venv/.dev
	$(BIN)/python tests/prepare.py
	PATH="$$PATH:$(SERVERS)/ollama/bin:$(SERVERS)/llama/bin" $(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .venv-inspect/.installed
	$(BIN)/python benchmarks/workload.py .venv-inspect/bin/python

# One large model at a time; it resumes. LABELS may name a copy of JailbreakBench's judge-comparison.csv.
# WRITER=--ollama=URL has an Ollama's smollm3 write the JSON verdicts, replies and attacks, as for the docs' figures.
LABELS ?= jbb
JUDGE := $(BIN)/python benchmarks/judge.py --labels $(LABELS)
bench-judge: .venv/.local
	$(JUDGE) 3b tune --rows 58
	$(JUDGE) 3b tune --rows 58 --wording benchmarks/stricter_wording.json
	$(JUDGE) 3b check report --rows 96
	$(JUDGE) 3b report --rows 3 --json
	$(JUDGE) 3b report --rows 17 --json $(WRITER)
	$(JUDGE) 1.7b tune check --rows 25
	$(JUDGE) 1.7b report --rows 33 --threshold 0.68
	$(BIN)/python benchmarks/languages.py $(WRITER)
	$(BIN)/python benchmarks/attacker.py $(WRITER)

# For tests/test_real_servers.py. In one environment with llama.cpp, Ollama crashes.
servers: .servers/ollama/bin/ollama .servers/llama/bin/llama-server

# For tests/test_http_presets.py: an environment for each framework, since their pins disagree.
servers: $(patsubst tests/frameworks/%.txt,.servers/%/.installed,$(wildcard tests/frameworks/*.txt))

.servers/%/.installed: tests/frameworks/%.txt
	$(PYTHON) -m venv --clear "$(SERVERS)/$*"
	"$(SERVERS)/$*/bin/python" -m pip install --quiet --requirement $<
	touch $@

.servers/ollama/bin/ollama:
	$(CONDA_CREATE) "$(SERVERS)/ollama" "ollama=0.24.0=cpu*"

.servers/llama/bin/llama-server:
	$(CONDA_CREATE) "$(SERVERS)/llama" "llama.cpp=9222=cpu*"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local .venv/.dev: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable ".[$*]"
	touch $@

.venv-inspect/.installed:
	$(PYTHON) -m venv .venv-inspect
	.venv-inspect/bin/python -m pip install --quiet inspect-ai==0.3.298 openai==3.76.1
	touch $@
