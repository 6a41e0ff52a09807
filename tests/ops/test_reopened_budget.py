"""Archiving frees a change's name from its spending, and reopening takes that back."""

from tests.support.desk import Desk
from tests.support.specs import delta, requirement, write_change


def test_a_reopened_change_has_spent_what_it_had_and_nothing_of_its_namesakes(repository):
    desk = Desk(repository, agents={"default": {"use": "command", "run": ["true"]}})
    desk.ask()
    desk.history.retire("demo")
    desk.ask()
    write_change(repository, "demo", delta(added=requirement("Fees")))
    repository.flow("archive", "demo", "--yes")
    assert desk.history.active_calls("demo") == []

    repository.flow("reopen", "demo")

    assert desk.history.active_calls("demo") == desk.history.calls()[1:]
    assert [call.retired for call in desk.history.calls()] == [True, False]
