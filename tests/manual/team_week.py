"""The steps of docs/teams.md."""

import re

from tests.manual import situations as given
from tests.manual.steps import Step
from tests.support.code_host import Host, add_comment


def _in_a_team(reader):
    given.approved(reader)
    reader.project.configure(run={"end": "pull-request"})
    reader.project.commit("Send changes as pull requests")
    Host(reader.project, reader.monkeypatch)


def _review(reader):
    add_comment(reader.project.root.with_name("host"), "Say what it is for", "calc/one.sh")
    shown = reader.project.flow("revise", "--comments").output
    reader.own_words["5d1c07e2"] = re.search(r"--take (\w+)", shown)[1]


STEPS = [
    Step("flow run due-dates", _in_a_team, says="/pull/1"),
    Step("flow revise --comments *", first=_review, says="Say what it is for"),
    Step("flow revise --take *", says="for task:1.1"),
    Step("flow run due-dates", says="/pull/1"),
    Step("flow run due-dates", says="/pull/1"),
]
