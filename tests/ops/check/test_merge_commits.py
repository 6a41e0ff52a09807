"""The hook on a commit that concludes a merge, where the index holds other people's work."""

import pytest

from tests.support.sflow import SPEC


@pytest.mark.slow
def test_the_hook_judges_only_what_the_merger_wrote(finished, try_commit):
    finished.git("switch", "-qc", "colleague")
    finished.replace(SPEC, "return 1", "return 11")
    finished.commit("Leave the design stale")
    finished.git("switch", "-q", "main")
    finished.write("README.md", "My own work.\n")
    finished.commit("Describe")
    finished.flow("install", "hooks")
    finished.git("merge", "--no-commit", "colleague")

    finished.replace(SPEC, "return 11", "return 12")
    assert "design is stale" in try_commit(finished, "-a").stdout
    finished.git("restore", SPEC)
    assert try_commit(finished).returncode == 0
