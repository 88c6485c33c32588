# `make up ARGS="--port 9000"`, `make test ARGS="tests/chat -x"`, `make install PYTHON=python3.12`
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --no-compile
# Without bytecode, every process takes three times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up install test lint

up: install
	@exec $(BIN)/greppa up $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest $(or $(ARGS),--numprocesses=3 --dist=loadgroup --durations=15)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	GREPPA_SECRET_KEY=lint $(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Greppa needs Python 3.11 or newer. Name one: make up PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# The locks are complete, so pip has nothing to resolve. It would compile on one core only.
.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing Greppa's libraries into .venv ..."
	@$(PIP) --quiet --no-deps -r requirements.txt -e .
	@$(BIN)/python -m compileall -qq -j0 -x '/tests?/' .venv/lib greppa chat memory || true
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@echo "Installing the test and lint tools ..."
	@$(PIP) --quiet --no-deps -r requirements-dev.txt
	@touch $@
