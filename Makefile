PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-long lint docs bench

demo: .venv/runnable
	$(BIN)/flow demo

test: .venv/installed
	$(BIN)/pytest -q -n auto -m "not slow"

test-long: .venv/installed .tools/prettier .tools/runners web
	-command -v go || test -d .tools/go || micromamba create -q -y -p $(CURDIR)/.tools/go -c conda-forge go-nocgo=1.23
	-command -v actionlint || test -d .tools/actionlint || micromamba create -q -y -p $(CURDIR)/.tools/actionlint -c conda-forge actionlint
	PATH="$(CURDIR)/.tools/prettier/node_modules/.bin:$(CURDIR)/.tools/actionlint/bin:$$PATH" $(BIN)/pytest -q -n 2 -m slow
	$(BIN)/pytest -q tests_long

docs: .venv/installed
	$(BIN)/python -m docs.generate

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/layout.py

bench: .venv/installed
	$(BIN)/python -m benchmarks

.tools/prettier:
	npm install --prefix $@ --ignore-scripts --no-audit --no-fund --no-package-lock prettier@3.6.2

.tools/runners:
	npm install --prefix $@ --ignore-scripts --no-audit --no-fund --no-package-lock vitest@3.2.4 jest@29.7.0

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runnable: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/runnable

-include *.mk
