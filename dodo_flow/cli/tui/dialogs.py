"""Where a person decides. A dialog only shows and asks, and is dismissed with the decision."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from dodo_flow.cli.approval import task_lines
from dodo_flow.cli.output import DIFF_COLOURS, option_lines
from dodo_flow.cli.tui.panes import Hints
from dodo_flow.cli.tui.views import plain
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.target_state import Question
from dodo_flow.ops.approve import ApprovalRequest, pending_approval


class Confirm(ModalScreen[bool]):
    """Asks for a yes or a no. Enter does not confirm, so that no key which is struck twice can."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("escape,n", "dismiss(False)")]

    def __init__(self, title: str, body: Text, verb: str, *, name: str | None = None) -> None:
        super().__init__(name)
        self.compose_add_child(_frame(title, body, Hints({"y": verb, "Esc": "cancel", "↑↓": "scroll"})))


class Ask(ModalScreen[str]):
    """Asks for an answer, and is dismissed with "" if the question is left open."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss('')")]

    def __init__(self, title: str, body: Text) -> None:
        super().__init__()
        answer = Input(placeholder="Your answer, or an option's number", compact=True)
        self.compose_add_child(_frame(title, body, answer, Hints({"Enter": "answer", "Esc": "cancel", "Tab": "pane"})))

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        if submitted.value.strip():
            self.dismiss(submitted.value)


def _frame(title: str, body: Text, *controls: Widget) -> Vertical:
    frame = Vertical(VerticalScroll(Static(body)), *controls, classes="dialog")
    frame.border_title = plain(title)
    return frame


def question_text(shown: Assessment, question: Question) -> Text:
    """The question and its options. To answer a gate is to approve, so a gate's plan is shown too."""
    lines = [plain(question.text, "bold")]
    lines += map(plain, option_lines(question.options, question.recommendation))
    if question.kind == "gate" and (request := pending_approval(shown.change)):
        lines += [Text(), *_request_lines(request)]
    return Text("\n").join(lines)


def request_text(request: ApprovalRequest) -> Text:
    return Text("\n").join(
        [plain(request.gate.spec.question or "Approve this plan?", "bold"), *_request_lines(request)]
    )


def _request_lines(request: ApprovalRequest) -> Iterator[Text]:
    """Yield what matters most in an approval, then the documents in full, as they were when fingerprinted."""
    project = request.assessment.change.project
    yield plain(f"Commits go to: {request.branch}")
    yield from (plain(text, colour or "") for text, colour in task_lines(request))
    for change in request.changes:
        yield plain(f"\nChanged since the last approval, in {change.title}", "bold")
        yield from (plain(line, DIFF_COLOURS.get(line[:1], "")) for line in change.text.split("\n"))
    for path in request.documents:
        yield plain(f"\n── {path}", "bold")
        yield plain("\n".join((project.tree.text(path) or "(absent)").splitlines()))
