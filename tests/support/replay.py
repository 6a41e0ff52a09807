"""A stand-in for an agent's program that prints prepared events, one set for each time it is run."""

import json

_SCRIPT = """
cd "$(dirname "$0")"
n=1; while ! mkdir "run-$n" 2>/dev/null; do n=$((n + 1)); done
printf '%s\\n' "$@" > "run-$n/arguments"; cat > "run-$n/prompt"
test -e "$n.out" || n=last
cat "$n.out"; . "./$n.then"
"""


class Replay:
    """Each run is its events, or a pair of events and the shell code that follows. The last one repeats."""

    def __init__(self, folder, *runs, use="claude"):
        self._folder = folder
        folder.mkdir()
        (folder / "program.sh").write_text(_SCRIPT)
        for name, run in [*enumerate(runs, 1), ("last", runs[-1])]:
            events, then = run if isinstance(run, tuple) else (run, "")
            text = events if isinstance(events, str) else "".join(f"{json.dumps(each)}\n" for each in events)
            (folder / f"{name}.out").write_text(text)
            (folder / f"{name}.then").write_text(then)
        self.settings = {"use": use, "run": ["sh", str(folder / "program.sh")]}

    @property
    def runs(self):
        return len(list(self._folder.glob("run-*")))

    def arguments(self, run=1):
        return (self._folder / f"run-{run}/arguments").read_text().splitlines()

    def option(self, name, run=1):
        arguments = self.arguments(run)
        return arguments[arguments.index(name) + 1] if name in arguments else None

    def prompt(self, run=1):
        return (self._folder / f"run-{run}/prompt").read_text()


def claude_starts(session="s1"):
    return [{"type": "system", "subtype": "init", "session_id": session, "model": "small"}]


def claude_says(text, usd=0.5, session="s1", **fields):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    result = {"type": "result", "is_error": False, "result": text, "total_cost_usd": usd, "usage": usage}
    return [*claude_starts(session), result | fields]


def claude_fails(status, message):
    return claude_says(message, 0, is_error=True, api_error_status=status, usage={}), "exit 1"


def codex_says(text, input_tokens=1_000_000, cached=0):
    usage = {"input_tokens": input_tokens, "cached_input_tokens": cached, "output_tokens": 100_000}
    return [
        {"type": "thread.started", "thread_id": "t1"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": usage},
    ]
