# flow decides what is stale by content, so these targets are phony: make need not look at times.
BASE ?= origin/main

.PHONY: specs-check merge-check

# Are the documents that exist valid and fresh?
specs-check:
	flow check

# Is each change that this branch works on approved, built and proven?
merge-check:
	flow check closing --since "$(BASE)"
