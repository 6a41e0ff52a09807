"""What is printed says what happened, and claims no more than was seen."""

import pytest


def test_a_check_with_nothing_to_judge_says_so(repository):
    repository.flow("new", "demo", "Add due dates")
    repository.commit("Ask")
    assert (
        repository.flow("check", "closing", "--since", "HEAD").output == "No change or spec was touched since HEAD.\n"
    )
    assert repository.flow("check", "--staged").output == ""
    repository.git("rm", "-rq", "openspec/changes/demo")
    repository.write("openspec/specs/.gitkeep", "")
    assert repository.flow("check").output == "There is no change or spec to check.\n"


@pytest.mark.parametrize("listing", ["gates", "ledger", "decisions", "frontier"])
def test_a_listing_that_left_a_change_out_does_not_claim_to_be_empty(repository, listing):
    repository.flow("new", "demo", "Add due dates")
    for name in ("flow.lock", "decisions.jsonl", ".openspec.yaml"):
        repository.write(f"openspec/changes/demo/{name}", "{[")
    done = repository.flow("team", listing, exit=1)
    assert "Left out, as it cannot be read: demo" in done.stderr
    assert done.stdout == ""


def test_feedback_is_named_in_plain_words(planned):
    planned.flow("revise", "design", "Use a table")
    assert planned.target("design")["reasons"] == ["the feedback on it is new"]
    assert "(feedback)" not in planned.flow("why", "design").stdout
