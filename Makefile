PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
NPM_INSTALL := npm install --ignore-scripts --no-audit --no-fund --no-package-lock
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL := $(AS_ROOT) apt-get update -qq && \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends

AGENT_PROGRAMS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 opencode-ai@1.19.5 @google/gemini-cli@0.72.0
WEB_TEST_PACKAGES := editables hatchling playwright==1.66.1

.PHONY: demo test test-long test-agents test-web lint docs bench dist web web-lock sandboxes chromium

demo: .venv/runnable
	$(BIN)/flow demo

# Each test is run by exactly one of the next four targets. pyproject.toml explains the markers.

test: .venv/installed
	$(PYTEST) -m "not (slow or agents or web)"

test-long: .venv/installed .tools/prettier .tools/pnpm .tools/runners web
	-test -d .tools/gh || micromamba create -q -y -p $(CURDIR)/.tools/gh -c conda-forge gh=2.102.0
	-command -v go || test -d .tools/go || micromamba create -q -y -p $(CURDIR)/.tools/go -c conda-forge go-nocgo=1.23
	-command -v actionlint || test -d .tools/actionlint || micromamba create -q -y -p $(CURDIR)/.tools/actionlint -c conda-forge actionlint
	-command -v git-lfs || test -d .tools/git-lfs || micromamba create -q -y -p $(CURDIR)/.tools/git-lfs -c conda-forge git-lfs=3.7.1
	PATH="$(CURDIR)/.tools/prettier/node_modules/.bin:$(CURDIR)/.tools/actionlint/bin:$(CURDIR)/.tools/git-lfs/bin:$$PATH" \
		$(PYTEST) -m "slow and not (agents or web)"

test-agents: .venv/installed .tools/installed sandboxes
	$(PYTEST) -m agents

test-web: .venv/installed .venv/web-testable .tools/installed chromium web
	npm --prefix web run --silent check
	$(PYTEST) -m web

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/layout.py

docs: .venv/installed
	$(BIN)/python -m docs.generate

bench: .venv/installed web
	$(BIN)/python -m benchmarks

# The wheel is built from the source archive, which shows that archive to be whole. A wheel without the page fails.
dist: .venv/installed
	rm -rf dist
	$(BIN)/python -m build
	$(BIN)/python -m zipfile --list dist/*.whl | grep dodo_flow/web/dist/index.html

web: web/node_modules/installed
	npm --prefix web run --silent build

# Run after an edit to web/package.json. The lock holds versions and hashes but no address, so it suits any registry.
web-lock:
	cd web && npm install --package-lock-only --omit-lockfile-registry-resolved --ignore-scripts --no-audit --no-fund
	cd web && node -e "const lock = require('./package-lock.json'); \
		Object.values(lock.packages).forEach((each) => delete each.funding); \
		fs.writeFileSync('package-lock.json', JSON.stringify(lock, null, 2) + '\n')"

# What the targets above install.

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runnable: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/runnable

.venv/web-testable: Makefile | .venv/installed
	$(BIN)/pip install --quiet $(WEB_TEST_PACKAGES)
	touch $@

web/node_modules/installed: web/package-lock.json
	cd web && npm ci --include=dev --ignore-scripts --no-audit --no-fund
	touch $@

.tools/prettier:
	$(NPM_INSTALL) --prefix $@ prettier@3.6.2

.tools/pnpm:
	$(NPM_INSTALL) --prefix $@ pnpm@10.18.3

.tools/runners:
	$(NPM_INSTALL) --prefix $@ vitest@3.2.4 jest@29.7.0

# Of all the packages' install scripts, only the two that put a native binary in place are run.
.tools/installed: Makefile
	$(NPM_INSTALL) --prefix .tools $(AGENT_PROGRAMS)
	node .tools/node_modules/@anthropic-ai/claude-code/install.cjs
	node .tools/node_modules/opencode-ai/postinstall.mjs
	touch $@

sandboxes:
	@command -v bwrap && command -v podman && command -v runc || { $(APT_INSTALL) bubblewrap podman runc; }

chromium:
	@command -v chromium || { $(APT_INSTALL) chromium fonts-dejavu-core; }
