"""The parts of the main screen."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from rich.text import Text
from textual.events import Resize
from textual.widget import Widget
from textual.widgets import DataTable, RichLog

from dodo_flow.base.events import Event
from dodo_flow.cli.tui import views
from dodo_flow.ops.client.messages import Row

_KEPT_LINES = 300
_NARROWEST = 14
_WIDEST_NAME = 56


class ChangesPane(DataTable[Text]):
    def __init__(self) -> None:
        super().__init__(cursor_type="row", cell_padding=0, cursor_foreground_priority="renderable")
        self._shown: dict[str, Row] = {}
        self._widths: dict[str, int] = {}

    @property
    def selected(self) -> Row | None:
        return list(self._shown.values())[self.cursor_row] if self._shown else None

    def select(self, name: str) -> None:
        self.move_cursor(row=self.get_row_index(name))

    def show(self, rows: Sequence[Row]) -> None:
        """Draw the rows that differ from those on show, and keep the cursor on its change."""
        wanted = {row.id: row for row in rows}
        widths = self._fitting(max(map(len, wanted), default=0))
        if list(wanted) != list(self._shown) or widths != self._widths:
            self._rebuild(wanted, widths)
        for name, row in wanted.items():
            if row != self._shown[name]:
                for column, cell in self._cells(row).items():
                    self.update_cell(name, column, cell)
        self._shown = wanted

    def on_resize(self) -> None:
        self.show(list(self._shown.values()))

    def _fitting(self, longest_name: int) -> dict[str, int]:
        room = self.size.width - self.styles.scrollbar_size_vertical - sum(views.COLUMNS.values())
        name = max(min(room, longest_name + 2, _WIDEST_NAME), _NARROWEST)
        widths = views.COLUMNS | {"Change": name, "Next": room - name if room - name >= _NARROWEST else 0}
        return {title: width for title, width in widths.items() if width}

    def _cells(self, row: Row) -> dict[str, Text]:
        cells = views.cells(row)
        for title, width in self._widths.items():
            cells[title].no_wrap = True
            cells[title].truncate(width - 1, overflow="ellipsis")
        return {title: cells[title] for title in self._widths}

    def _rebuild(self, rows: dict[str, Row], widths: dict[str, int]) -> None:
        selected = self.selected
        self._shown, self._widths = rows, widths
        self.clear(columns=True)
        for title, width in widths.items():
            self.add_column(title, width=width, key=title)
        for name, row in rows.items():
            self.add_row(*self._cells(row).values(), key=name)
        if selected and selected.id in rows:
            self.select(selected.id)


class Output(RichLog):
    """Keeps the latest lines of every change, and shows those of one."""

    def __init__(self) -> None:
        super().__init__(wrap=True, min_width=1, max_lines=4 * _KEPT_LINES, auto_scroll=False)
        self._kept: dict[str, deque[Text]] = defaultdict(lambda: deque(maxlen=_KEPT_LINES))
        self._change = ""

    def add(self, events: Sequence[Event]) -> None:
        new: deque[Text] = deque(maxlen=_KEPT_LINES)
        was_empty = not self._kept[self._change]
        for event in events:
            lines = views.lines_of(event)
            self._kept[event.change].extend(lines)
            new.extend(lines if event.change == self._change else ())
        if new and was_empty:
            self.redraw()
        elif new:
            # Someone who has scrolled back is left to read.
            self.write(Text("\n").join(new), scroll_end=not self.has_focus or self.is_vertical_scroll_end)

    def follow(self, change: str) -> None:
        if change != self._change:
            self._change = change
            self.redraw()

    def on_resize(self, event: Resize) -> None:
        self.call_later(self.redraw)

    def redraw(self) -> None:
        lines = self._kept[self._change] or [Text("What its agents say and do shows here while it runs.", "dim")]
        self.clear().write(Text("\n").join(lines), scroll_end=True)


class Hints(Widget):
    """Every key, on as many lines as that takes."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        super().__init__()
        self._labels = labels

    def render(self) -> Text:
        return views.hints(self._labels, self.app.size.width - self.styles.gutter.width)
