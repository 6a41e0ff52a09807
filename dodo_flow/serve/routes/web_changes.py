"""What the web page shows of one change, and what a person does to it there. The query names the change."""

from functools import partial

from litestar import Router, get, post
from litestar.di import Provide
from litestar.params import FromQuery, JSONBody
from msgspec import Struct

from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.ops.page import decisions, files
from dodo_flow.ops.page.change import ChangeDetail, change_detail
from dodo_flow.ops.page.target import Document, TargetDetail, target_detail
from dodo_flow.ops.views.trace import Trace, trace
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.routes import Given
from dodo_flow.serve.web_session import person_only

_read = partial(get, sync_to_thread=True)
_act = partial(post, status_code=200, guards=[person_only], sync_to_thread=True)


class Done(Struct):
    message: str = ""
    goes_on: bool = False
    """A run had parked the change, and has taken it up again."""


@_read("/change")
def show_change(chosen: Given[Change]) -> ChangeDetail:
    return change_detail(Assessment(chosen))


@_read("/target")
def show_target(chosen: Given[Change], target: FromQuery[str]) -> TargetDetail:
    assessment = Assessment(chosen)
    return target_detail(assessment, one_target(assessment, target))


@_read("/files")
def list_files(chosen: Given[Change]) -> dict[str, list[str]]:
    return {"names": files.file_names(chosen)}


@_read("/file")
def show_file(chosen: Given[Change], name: FromQuery[str]) -> Document:
    return files.linked_file(chosen, name)


@_read("/trace")
def show_trace(chosen: Given[Change]) -> Trace:
    return trace(Assessment(chosen))


@_read("/approval")
def show_approval(chosen: Given[Change]) -> decisions.Approval | None:
    return decisions.approval_of(chosen)


@_act("/approve")
def approve(chosen: Given[Change], hub: Given[Hub], data: JSONBody[decisions.Decision]) -> Done:
    return _decided(hub, chosen, decisions.approve_shown(chosen, data))


@_act("/answer")
def answer(chosen: Given[Change], hub: Given[Hub], target: FromQuery[str], data: JSONBody[decisions.Decision]) -> Done:
    return _decided(hub, chosen, decisions.answer_shown(chosen, target, data))


@_act("/accept")
def accept(chosen: Given[Change], hub: Given[Hub], target: FromQuery[str], data: JSONBody[decisions.Decision]) -> Done:
    return _decided(hub, chosen, decisions.accept_shown(chosen, target, data))


@_act("/build")
def build(chosen: Given[Change], hub: Given[Hub], again: FromQuery[str | None] = None) -> Done:
    hub.build(chosen, again=again)
    return Done()


@_act("/stop-build")
def stop_build(change: FromQuery[str], hub: Given[Hub]) -> Done:
    hub.builds.stop(change)
    return Done()


def _decided(hub: Hub, change: Change, message: str) -> Done:
    goes_on = hub.go_on(change.id)
    return Done(f"{message}\nThe run goes on." if goes_on else message, goes_on)


def _chosen(hub: Given[Hub], change: FromQuery[str]) -> Change:
    return hub.change(change)


pages = [
    Router(
        "/web",
        route_handlers=[
            show_change,
            show_target,
            list_files,
            show_file,
            show_trace,
            show_approval,
            approve,
            answer,
            accept,
            build,
            stop_build,
        ],
        dependencies={"chosen": Provide(_chosen, sync_to_thread=True)},
        include_in_schema=False,
    )
]
