import pytest

from tests.support.fleet import eventually


@pytest.mark.slow
def test_each_episode_is_told_once_and_a_slow_callback_holds_nothing_up(fleet, owning, ask, recorder, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "secret")
    owning()
    recorder.hold.touch()
    ask("marked", "mark", "one")
    ask("accepted", "start")
    parked = ask("change_requires_action", "wait", "one")["change"]
    assert parked["phase"] == "waiting"
    assert f"flow -C {parked['worktree']} approve -c one" in parked["blocker"]["clears"]

    ask("subscribed", "subscribe", "set", "one", "two", argv=[recorder.program])
    ask("cleared", "subscribe", "clear", "one")
    ask("unchanged", "subscribe", "clear", "one")
    ask("subscribed", "subscribe", "set", "one", argv=[recorder.program])
    ask("accepted", "start")
    ask("change_requires_action", "wait", "one")
    eventually(lambda: len(recorder.calls()) == 2)
    deliveries = ask("observed", "subscribe", "get", "one")["subscriptions"][0]["deliveries"]
    assert [each["result"] for each in deliveries] == ["pending", "pending"]

    recorder.hold.unlink()
    owning.close()
    assert recorder.told() == [("one", 1, "waiting"), ("one", 2, "waiting"), ("two", 0, "owner_stopping")]
    environment = recorder.calls()[0]["environment"]
    assert not {"SOME_KEY", "HOME", "PATH"} & set(environment)
    assert (environment["FLOW_CHANGE_ID"], environment["FLOW_EVENT_TYPE"]) == ("one", "waiting")
    refusal = fleet.flow("approve", "-c", "two", "--yes", env=environment, exit=2)
    assert "Only a person" in refusal.output


def test_a_callback_is_a_program_and_never_shell_text(fleet, owning, ask, recorder):
    owning()
    ask("usage_error", "subscribe", "set", "one")
    ask("usage_error", "subscribe", "set", "one", argv=[f"{recorder.program} --flag"])
    ask("change_not_found", "subscribe", "set", "one", "three", argv=[recorder.program])
    assert not ask("observed", "subscribe", "get", "one")["subscriptions"][0]["subscribed"]
