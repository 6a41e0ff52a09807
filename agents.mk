# The real agent programs and sandboxes, against a scripted model on loopback. No login is used.

CLAUDE := @anthropic-ai/claude-code@2.1.358
CODEX := @openai/codex@0.177.4
OPENCODE := opencode-ai@1.19.5
GEMINI := @google/gemini-cli@0.72.0
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: test-agents sandboxes

test-agents: .venv/installed .tools/installed sandboxes
	.venv/bin/pytest -q -n 3 tests_agents

# Of all the packages' install scripts, only the two that put a native binary in place are run.
.tools/installed: agents.mk
	npm install --prefix .tools --ignore-scripts --no-audit --no-fund --no-package-lock \
		$(CLAUDE) $(CODEX) $(OPENCODE) $(GEMINI)
	node .tools/node_modules/@anthropic-ai/claude-code/install.cjs
	node .tools/node_modules/opencode-ai/postinstall.mjs
	touch $@

sandboxes:
	@command -v bwrap && command -v podman && command -v runc || { \
		$(AS_ROOT) apt-get update -qq && \
		$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends bubblewrap podman runc; }
