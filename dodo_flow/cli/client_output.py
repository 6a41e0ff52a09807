"""Showing an owner's answer to a person."""

from dodo_flow.cli.output import count, say
from dodo_flow.ops.client.messages import Envelope, State, Subscription
from dodo_flow.queue.state import PARKED


def show(envelope: Envelope) -> None:
    if envelope.exit:
        say(f"flow: {envelope.message}", err=True)
    elif envelope.state:
        _show_state(envelope.state)
    elif envelope.subscriptions:
        for each in envelope.subscriptions:
            _show_subscription(each)
    elif envelope.outcome == "completed":
        say(envelope.message)
    else:
        names = f": {', '.join(envelope.changes)}" if envelope.changes else ""
        say(f"{envelope.outcome.capitalize()}{names}. {envelope.message}".rstrip())


def _show_state(state: State) -> None:
    say(f"The owner is {state.mode}, on {state.base}. {state.reason}".rstrip())
    width = min(54, max((len(row.id) for row in state.changes), default=0))
    for row in state.changes:
        tasks = f"{row.tasks_done}/{row.tasks_total}" if row.tasks_total else "-"
        cost = count(row.calls, "call") + (f", ${row.usd:.2f}" if row.usd else "") if row.calls else ""
        mark = "x" if row.marked else " "
        say(f"[{mark}] {row.id:<{width}}  {row.phase:<10}  {row.state:<10}  {tasks:<6} {cost}".rstrip())
        if reason := row.error or (row.reason if row.phase in PARKED | {"blocked"} else ""):
            say(f"    {reason.splitlines()[0]}")
        elif row.failure:
            say(f"    {row.target} failed: {row.failure}")


def _show_subscription(subscription: Subscription) -> None:
    say(f"{subscription.change}: {' '.join(subscription.argv) if subscription.argv else 'no callback'}")
    for each in subscription.deliveries:
        say(f"  episode {each.episode}, {each.event}: {each.result}")
