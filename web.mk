# The web page, and its tests in Chromium.

TEST_PACKAGES := editables hatchling playwright==1.66.1
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: web test-web chromium

web: web/node_modules/installed
	npm --prefix web run --silent build

test-web: .venv/installed .venv/web-testable chromium web
	npm --prefix web run --silent check
	.venv/bin/pytest -q -n 2 tests_web

web/node_modules/installed: web/package.json
	cd web && npm install --include=dev --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

.venv/web-testable: web.mk | .venv/installed
	.venv/bin/pip install --quiet $(TEST_PACKAGES)
	touch $@

chromium:
	@command -v chromium || { \
		$(AS_ROOT) apt-get update -qq && \
		$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core; }
