"""Showing an assistant, or the person beside it, what is next."""

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import FlowError
from dodo_flow.cli.output import say
from dodo_flow.cli.progress import print_event
from dodo_flow.graph.change import WHOLE_PROJECT
from dodo_flow.ops.next_work import Next


def show_next(found: Next) -> None:
    for event in found.events:
        print_event(event)
    for stop in found.stops:
        say(str(FlowError(stop.reason, stop.fix)), label=f"{stop.target}: ", colour="cyan")
    if work := found.work:
        say(f"----- prompt for {work.target} -----\n{work.prompt}----- end of the prompt -----")
        say(f"Next: {work.target} of {found.change}, as the {work.role} (attempt {work.attempt}).")
        say(f"Work in:     {work.workspace}")
        say(f"Change only: {', '.join(work.boundary) or 'nothing'}")
        for check in work.checks:
            say(f"Must pass:   {check}")
        say(f"Prompt:      {work.prompt_file}")
        say(f"Then run:    {work.submit}{' --reply VERDICT' if work.needs_verdict else ''}")
    elif found.status == "person":
        say(f"{found.change} waits for a person.")
    elif found.status == "done" and (found.then or found.change == WHOLE_PROJECT):
        say(f"Nothing more to do. {found.then}".rstrip())
    elif found.status == "done":
        rest = FlowCommand("next", change=found.change)
        say(f"What you named is done, but {found.change} has more to do. For the rest: {rest}")
