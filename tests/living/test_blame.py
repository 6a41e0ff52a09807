"""Which commit is named for a requirement that no longer holds."""

from dodo_flow.graph.living.blame import last_touch
from dodo_flow.workspace.git import GitProgram
from tests.support.living import LOCK, SHIPPING, SPEC, TESTS, TOTAL, prove, read


def blamed(shop, *targets):
    specs = read(shop)
    return [last_touch(specs, specs.named(target)) for target in targets]


def test_only_commits_since_a_requirements_own_proof_count(shop):
    shop.replace(TESTS, "FEE = 5", "FEE = 5  # By law.")
    shop.commit("Explain the fee")
    prove(shop, SHIPPING)
    shop.commit("Prove shipping again")
    total, shipping = blamed(shop, TOTAL, SHIPPING)
    assert "Explain the fee" in total
    assert shipping == "no commit has touched its own files since"
    shop.replace("shop/shipping.py", "5", "6")
    assert blamed(shop, TOTAL, SHIPPING) == [total, "uncommitted edits touch shop/shipping.py"]


def test_a_rename_is_no_new_proof(shop):
    shop.replace("shop/total.py", "sum(", "max(")
    shop.commit("Take the dearest")
    shop.replace(SPEC, "Requirement: Total", "Requirement: Sum")
    shop.replace(LOCK, '"Total"', '"Sum"')
    shop.commit("Rename")
    assert "Take the dearest" in blamed(shop, "spec:cart/Sum")[0]


def test_git_is_asked_no_question_twice(shop, monkeypatch):
    asked, run = [], GitProgram.__call__
    monkeypatch.setattr(
        GitProgram, "__call__", lambda git, *words, **how: asked.append(words) or run(git, *words, **how)
    )
    blamed(shop, TOTAL, SHIPPING, TOTAL)
    assert sorted(words[0] for words in asked if words[0] in ("log", "status")) == ["log"] * 3 + ["status"]
