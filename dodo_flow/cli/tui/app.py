"""The main screen, and what each key asks of the owner."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from dodo_flow.base.errors import UsageError
from dodo_flow.cli.output import count
from dodo_flow.cli.tui import views
from dodo_flow.cli.tui.link import Link
from dodo_flow.cli.tui.panes import ChangesPane, Hints, Output
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import Action, Row, State
from dodo_flow.ops.views.status import ChangeStatus, status_of
from dodo_flow.queue.outcomes import described
from dodo_flow.queue.state import ADMITTED, COMPLETED, PARKED
from dodo_flow.serve.hub import change_of

T = TypeVar("T")

_SECONDS_BETWEEN_DRAWINGS = 0.1


class _Woken(Message):
    """The link has news."""


class Dashboard(App[None]):
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, client: Client, keys: Mapping[str, str], *, owns: bool) -> None:
        super().__init__()
        self.state: State | None = None
        self._client = client
        self._keys = keys
        self._owns = owns
        self._link = Link(client, lambda: self.post_message(_Woken()))
        # One thread, so that commands reach the owner in the order of their keys.
        self._commands = ThreadPoolExecutor(1)
        self._reader = ThreadPoolExecutor(1)
        self._detailed: Row | None = None
        self._alarm = ""
        self._summary, self._message = Static("flow: reading the changes…", id="summary"), Static(id="message")
        self._changes, self._details, self._output = ChangesPane(), Static(), Output()
        self._targets = VerticalScroll(self._details, id="targets")
        # Only this step gives a sign such as `!` the name that its key goes by.
        for binding in Binding.make_bindings((key, action) for action, key in keys.items()):
            self.bind(binding.key, binding.action)

    def compose(self) -> ComposeResult:
        self._changes.border_title, self._output.border_title = "Changes", "Output"
        yield self._summary
        yield self._changes
        yield Container(self._targets, self._output, id="selected")
        yield self._message
        yield Hints(views.legend(self._keys))

    def on_mount(self) -> None:
        self._link.open()

    def on_unmount(self) -> None:
        self._link.close()
        for threads in (self._commands, self._reader):
            threads.shutdown(wait=False, cancel_futures=True)

    def on__woken(self) -> None:
        self.set_timer(_SECONDS_BETWEEN_DRAWINGS if self.state else 0.001, self._draw)

    def on_data_table_row_highlighted(self) -> None:
        self._show_selected()

    def action_mark(self) -> None:
        def toggle(row: Row) -> None:
            # The screen may not show the last key's effect yet.
            now = self._client.state().change(row.id) or row
            self._client.control("unmark" if now.marked else "mark", [row.id])

        self._on_selected(lambda row: self._in_turn(partial(toggle, row)))

    def action_start(self) -> None:
        self._attempt(self._control("start", done="Started"))

    def action_queue(self) -> None:
        async def queue(row: Row) -> None:
            if (await self._in_turn(self._client.state)).mode != "running":
                raise UsageError("Nothing is running", f"{self._key('mark')} marks, and {self._key('start')} starts.")
            await self._control("mark", row.id)
            await self._control("start", done="Queued")

        self._on_selected(queue)

    def action_stop_change(self) -> None:
        self._on_selected(lambda row: self._control("force-stop-change", row.id, done="Stopped"))

    def action_stop(self) -> None:
        self._attempt(self._control("stop", done="Stopping once the calls under way have finished"))

    def action_force_stop(self) -> None:
        self._attempt(self._control("force-stop", done="Stopping now"))

    def action_approve(self) -> None:
        self._on_selected(self._approve)

    def action_answer(self) -> None:
        self._on_selected(self._answer)

    def action_next(self) -> None:
        rows, after = self.state.changes if self.state else (), self._changes.cursor_row + 1
        if row := next((row for row in (*rows[after:], *rows[:after]) if row.phase in ADMITTED | PARKED), None):
            self._changes.select(row.id)
        else:
            self._say("No change is under way or parked.")

    def action_theme(self) -> None:
        self.action_toggle_dark()
        self.call_after_refresh(self._output.redraw)

    async def action_quit(self) -> None:
        from dodo_flow.cli.tui.dialogs import Confirm

        if not (self._owns and self.state and self.state.mode in ("running", "stopping")):
            self.exit()
        elif self.screen.name != "quit":
            warning = "This dashboard owns the run, so quitting ends its agents now. What has landed is kept."
            dialog = Confirm("Quit?", views.plain(warning), "stop and quit", name="quit")
            self.push_screen(dialog, lambda agreed: self.exit() if agreed else None)

    async def _approve(self, row: Row) -> None:
        from dodo_flow.cli.tui import dialogs
        from dodo_flow.ops.approve import approve, pending_approval

        request = await self._in_turn(lambda: pending_approval(self._read(row)))
        if request is None:
            self._say(f"{row.id} is approved already.")
            return
        body = await self._in_turn(partial(dialogs.request_text, request))
        if await self.push_screen_wait(dialogs.Confirm(f"{row.id}: {request.gate.id}", body, "approve")):
            await self._in_turn(partial(approve, request))
            self._say(f"Approved and committed. {self._how_to_go_on(row)}", "green")

    async def _answer(self, row: Row) -> None:
        from dodo_flow.cli.tui import dialogs
        from dodo_flow.ops.answer import answer, open_questions

        shown = await self._in_turn(lambda: Assessment(self._read(row)))
        if not (questions := await self._in_turn(partial(open_questions, shown))):
            self._say(f"{row.id} has no open question.")
            return
        name, question = next(iter(questions.items()))
        body = await self._in_turn(partial(dialogs.question_text, shown, question))
        if text := await self.push_screen_wait(dialogs.Ask(f"{row.id}: {name}", body)):
            recorded = await self._in_turn(partial(answer, shown, shown.targets[name], text))
            more = f"{count(len(questions) - 1, 'more question')} to answer." if len(questions) > 1 else ""
            self._say(f"Recorded: {recorded}. {more or self._how_to_go_on(row)}", "green")

    def _how_to_go_on(self, row: Row) -> str:
        start = f"{self._key('start')} starts it."
        return start if row.marked else f"{self._key('mark')} marks it, and {start}"

    async def _control(self, action: Action, *changes: str, done: str = "") -> None:
        reply = await self._in_turn(partial(self._client.control, action, changes))
        if done and reply.outcome != "unchanged":
            self._say(f"{done} {', '.join(reply.changes)}".rstrip() + f". {reply.message}")
        elif done:
            self._say(reply.message)

    def _on_selected(self, act: Callable[[Row], Coroutine[Any, Any, None]]) -> None:
        if row := self._changes.selected:
            self._attempt(act(row))

    def _attempt(self, action: Coroutine[Any, Any, None]) -> None:
        async def attempt() -> None:
            try:
                await action
            except Exception as error:  # To end here would also end the run that this dashboard owns.
                self._say(f"✗ {described(error)}", "red")

        self._say("")
        self.run_worker(attempt())

    async def _in_turn(self, call: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._commands.submit(call))

    def _draw(self) -> None:
        news = self._link.take()
        alarm = news.trouble or (
            f"The run stopped early. {news.state.reason}." if news.state and news.state.reason else ""
        )
        if alarm != self._alarm:
            self._alarm = alarm
            self._say(alarm, "bold")
        if news.state:
            self.state = news.state
            self._summary.update(views.summary(news.state, owns=self._owns))
            self._changes.show(news.state.changes)
            self._output.add(news.events)
            self._show_selected()

    def _show_selected(self) -> None:
        row = self._changes.selected
        if row is None:
            self._targets.border_title = ""
            self._details.update(views.plain('There is no active change. Start one: flow new ID "what you want"'))
        elif row != self._detailed:
            if self._detailed is None or row.id != self._detailed.id:
                self._targets.border_title = views.plain(row.id)
                self._targets.scroll_home(animate=False)
                self._details.update(views.details(row, None))
            self._show_details(row)
        self._detailed = row
        self._output.follow(row.id if row else "")

    @work(group="details", exclusive=True)
    async def _show_details(self, row: Row) -> None:
        status = await asyncio.wrap_future(self._reader.submit(self._status_of, row))
        self._details.update(views.details(row, status))

    def _status_of(self, row: Row) -> ChangeStatus | None:
        """The change's status, or None if the change is completed or unreadable. The row then has the reason."""
        try:
            return None if row.phase in COMPLETED or row.error else status_of(Assessment(self._read(row)))
        except Exception:
            return None

    def _read(self, row: Row) -> Change:
        assert self.state is not None
        return change_of(row, Path(self.state.root))

    def _say(self, text: str, style: str = "") -> None:
        self._message.update(views.plain(text, style))

    def _key(self, action: str) -> str:
        return views.shown(self._keys[action])
