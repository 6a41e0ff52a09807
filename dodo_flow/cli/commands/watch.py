import contextlib
import gc
import math
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

import click
from msgspec.structs import replace

from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import Exit
from dodo_flow.base.events import Event
from dodo_flow.cli.options import agent_option, change_option, model_option, targets_argument
from dodo_flow.cli.output import STATUS_COLOURS, say, say_warnings
from dodo_flow.cli.progress import cancelled_by_signals, print_event
from dodo_flow.engine.build import BuildOptions
from dodo_flow.graph.project import Project

_COLOURS = STATUS_COLOURS | {"broken": "red", "failed": "red", "paused": "cyan"}
_DAY_SECONDS = 24 * 60 * 60
_USUAL_GC_THRESHOLD = 700


@click.command("watch")
@targets_argument
@change_option
@click.option(
    "--settle",
    type=click.FloatRange(0, _DAY_SECONDS),
    default=15,
    metavar="SECONDS",
    help="How long the files must be quiet before a call.  [default: 15]",
)
@click.option("--status", "status_only", is_flag=True, help="Only report. Call no agent, and write nothing.")
@click.option("--poll", is_flag=True, help="Look once a second, for disks that send no events.")
@click.option("-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="How many targets at once.  [default: 4]")
@agent_option
@model_option
def command(targets: tuple[str, ...], jobs: int | None, agent: str | None, model: str | None, **given: Any) -> Exit:
    """Show what goes stale as you edit, and rebuild it when you pause.

    With no TARGET, this rebuilds the documents of every managed change, and stops at approval. It spends at most
    a quarter of a change's limits. Enter builds at once, and Ctrl-C ends it.

    \b
    Examples:
      flow watch
      flow watch design --settle 60
      flow watch --status               only report
    """
    from dodo_flow.ops.watch.change import WatchNotice, WatchRequest
    from dodo_flow.ops.watch.loop import Watcher

    def show(news: WatchNotice | Event) -> None:
        subject = " ".join(filter(None, [news.change if watcher.has_several else "", news.target]))
        if isinstance(news, Event):
            print_event(replace(news, target=subject))
        else:
            text = f"{subject}: {news.text}" if subject else news.text
            say(text, label=f"{news.label:<9}", colour=_COLOURS.get(news.label))

    if math.isnan(given["settle"]):
        raise click.BadParameter("it is not a number.", param_hint="--settle")
    options = BuildOptions(targets=targets, jobs=jobs, choice=Choice(agent, model))
    request = WatchRequest(build=options, **given)
    project = Project.open()
    say_warnings(project.config_warnings())
    watcher = Watcher(project, request, show)
    _on_interrupt(watcher.stop)
    _on_enter(watcher.go)
    # Short commands put off collecting garbage. This one may run for days.
    gc.set_threshold(_USUAL_GC_THRESHOLD)
    watcher.run()
    return Exit.INTERRUPTED


def _on_interrupt(act: Callable[[], None]) -> None:
    interrupted = cancelled_by_signals()

    def wait() -> None:
        interrupted.wait()
        act()

    threading.Thread(target=wait, daemon=True).start()


def _on_enter(act: Callable[[], None]) -> None:
    def read() -> None:
        # Not through sys.stdin, whose lock a daemon thread would still hold at exit.
        with contextlib.suppress(OSError):
            while typed := os.read(0, 1024):
                if b"\n" in typed:
                    act()

    # A background job that reads its terminal would be stopped. With this, the read fails instead.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(target=read, daemon=True).start()
