import contextlib
import gc
import threading

import click

from dodo_flow.cli.output import say

_GC_THRESHOLD = 20_000


@click.command("web")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Instead of any that is free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(port: int, no_browser: bool) -> None:
    """See changes in a browser: live graphs, approval, trace, and a canvas.

    It attaches to the `flow run` that owns this repository, or else becomes the owner, and starts nothing until you
    do. It listens on 127.0.0.1 only, and needs no network.

    \b
    Examples:
      flow web
      flow web --port 8765 --no-browser     behind ssh -L 8765:127.0.0.1:8765
    """
    import webbrowser

    from dodo_flow.cli.progress import cancelled_by_signals
    from dodo_flow.graph.project import Project
    from dodo_flow.ops.client.connection import Client
    from dodo_flow.ops.client.messages import RefusedError
    from dodo_flow.ops.person import refuse_agents
    from dodo_flow.serve import web_page
    from dodo_flow.serve.serving import attached

    def await_the_end_of(client: Client) -> None:
        with contextlib.suppress(RefusedError), client.updates() as updates:
            for _ in updates:
                pass
        if not ended.is_set():
            say("The owner has ended, and the page with it.")
            ended.set()

    refuse_agents("open the web page")
    web_page.index()
    ended = cancelled_by_signals()
    with (
        attached(Project.open()) as (client, owner),
        web_page.session(client, port) as address,
        web_page.forwarding_file(client, address) as file,
    ):
        say(f"Open {address}")
        say("Whoever has this address can approve in your name.")
        say("Ctrl-C closes the page, and stops its builds." if owner else "Ctrl-C closes the page. The run goes on.")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        if owner is None:
            threading.Thread(target=await_the_end_of, args=[client], daemon=True).start()
        # Short commands put off collecting garbage. This one may run for days.
        gc.set_threshold(_GC_THRESHOLD)
        ended.wait()
