"""The part of `flow.yaml` that is about `flow run`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from dodo_flow.base.commands import Duration
from dodo_flow.base.settings.agents import Dollars

Ending = Literal["merge", "push", "pull-request"]


class RunSettings(Struct, forbid_unknown_fields=True):
    """`calls` and `usd` are for all the changes of one run. `repeats` equal errors in a row stop it.

    `wait` is the longest that a call waits for a provider's usage limit to be reset.
    `end` is what becomes of an accepted change: it is merged into your branch, pushed, or sent as a pull request.
    """

    calls: Annotated[int, Meta(ge=0, description="a whole number, 0 or more")] = 1000
    usd: Dollars = 100
    repeats: Annotated[int, Meta(ge=1, description="a whole number, 1 or more")] = 3
    wait: Duration = "12h"
    end: Ending = "merge"
