"""A provider on loopback: the scripted coder behind a prompt cache, with a ledger of what each request cost."""

import json
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from benchmarks.bill.caches import BYTES_PER_TOKEN, Tokens
from benchmarks.bill.coder import Coder, Work, is_a_request
from benchmarks.bill.wires import Json, Messages, Responses, text_of
from benchmarks.bill.workload import Workload

_SECONDS_TO_FIRST_TOKEN = 1


class Charge(NamedTuple):
    role: str
    tokens: Tokens
    is_first: bool
    """Whether the request began a conversation."""
    prompt: str
    """What was asked, if the request began a turn."""


class Provider(ThreadingHTTPServer):
    def __init__(self, workload: Workload) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.workload = workload
        self.cache: set[int] = set()
        self.ledger: list[Charge] = []
        self.faults: list[Exception] = []
        self._waiting: dict[str | None, tuple[Coder, Work]] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def reply(self, request: Messages | Responses) -> list[Json]:
        lookup = request.look_up(self.cache)
        if request.is_first:
            # An entry can be read only once its reply has begun, so conversations that start together all miss.
            time.sleep(_SECONDS_TO_FIRST_TOKEN)
        self.cache |= lookup.stored
        is_asked = not request.answered or is_a_request(request.prompt)
        if is_asked:
            coder = Coder(self.workload)
            work = coder.answer(request.prompt)
        else:
            coder, work = self._waiting.pop(max(request.answered))
        coder.context, coder.failure = request.context, request.failure
        items = [request.item(step) for step in next(work)]
        if request.call_id(items[-1]):
            self._waiting[max(map(request.call_id, items))] = coder, work
        tokens = replace(lookup.tokens, output=len(text_of(items).encode()) // BYTES_PER_TOKEN)
        self.ledger.append(Charge(coder.role, tokens, request.is_first, request.prompt * is_asked))
        return list(request.events(items, tokens))


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            events = self.server.reply(Messages(body) if "/messages" in self.path else Responses(body))
        except Exception as error:
            # A dropped connection would be waited out, and a refused login stops the run at once.
            self.server.faults.append(error)
            self.send_error(401)
            return
        data = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
