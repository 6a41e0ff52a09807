"""A person at the dashboard, which is attached to a real owner."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from dodo_flow.cli.tui.app import Dashboard
from dodo_flow.cli.tui.keys import keys_by_action
from dodo_flow.graph.project import Project
from dodo_flow.queue.options import RunOptions
from dodo_flow.serve.serving import attached


def on_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


@asynccontextmanager
async def seated(fleet, size=(80, 24), **options):
    project = Project.open(fleet.root)
    with attached(project, RunOptions(**options)) as (client, owner):
        app = Dashboard(client, keys_by_action(project.settings.keys), owns=owner is not None)
        async with app.run_test(size=size) as pilot:
            seat = Seat(app, pilot, client)
            await seat.sees(" on main")
            yield seat


class Seat:
    def __init__(self, app, pilot, client):
        self.app = app
        self.pilot = pilot
        self.press = pilot.press
        self.client = client

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def sees(self, *texts):
        await self.until(lambda: all(text in screen for screen in [self.screen] for text in texts))

    async def reaches(self, **phases):
        await self.until(lambda: all(self.app.state.change(name).phase == phase for name, phase in phases.items()))

    async def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.1)
