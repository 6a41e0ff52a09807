"""What an agent is told when it has worked on this target before: by resuming, or else by quoting."""

import time

from dodo_flow.agents.call import Request
from dodo_flow.agents.choice import Agent
from dodo_flow.calls.lanes import speaker
from dodo_flow.store.history import Call, History

_QUOTED_CHARACTERS = 8000
_CUT_SHORT = ("interrupted", "timeout", "budget", "crash", "silence", "rate_limit", "overload")
_HEADING = "\n\n## The previous try\n\n"
_ANEW = (
    "Here is the work again. This message replaces the earlier ones. flow may have undone some of your edits "
    "since your last turn, so read the files before you rely on them.\n\n"
)
_STILL_THERE = (
    "The earlier work is still in the workspace, except what is said above to be undone or not to apply. "
    "Go on from it, and do not start again."
)


class Recall:
    def __init__(self, history: History, request: Request) -> None:
        self._history = history
        self._request = request
        self._began = time.time()
        self._may_resume = True

    def forget_conversation(self) -> None:
        self._may_resume = False

    def opening(self, agent: Agent) -> tuple[str | None, str]:
        """The session to resume, if any, and what to say."""
        request = self._request
        may_resume, self._may_resume = self._may_resume, True
        calls = self._history.calls_for(request.change, request.target, request.role)
        last = next((call for call in reversed(calls) if call.counted), None)
        follow_up = request.follow_up if request.follow_up and request.follow_up.agent == speaker(agent) else None
        if last is None or not self._bears_on_this(last):
            return (follow_up.session, follow_up.prompt) if follow_up and may_resume else (None, request.prompt)
        # A turn that was cut short may have saved nothing of its prompt.
        has_prompt = last.outcome not in _CUT_SHORT or last.outcome == "budget"
        is_same_attempt = last.started >= self._began
        is_writing_again = bool(request.outputs) and last.attempt == request.attempt - 1
        reminder = _reminder(last) if is_same_attempt else _STILL_THERE if is_writing_again else ""
        if may_resume and self._can_resume(last, agent):
            prompt = follow_up.prompt if follow_up and follow_up.session == last.session else request.prompt
            return last.session, reminder if is_same_attempt and has_prompt else f"{_ANEW}{prompt}\n\n{reminder}"
        return None, request.prompt + self._quote(last, reminder)

    def _bears_on_this(self, last: Call) -> bool:
        is_retry = last.attempt == self._request.attempt - 1
        is_taken_up_again = last.outcome in _CUT_SHORT and last.request == self._request.digest
        return last.started >= self._began or is_retry or is_taken_up_again

    def _can_resume(self, last: Call, agent: Agent) -> bool:
        """A conversation is full of paths, which from another workspace lead to other work's files."""
        same = (last.agent, last.program, last.folder) == (agent.name, agent.use, str(self._request.cwd))
        return same and last.session is not None and last.outcome != "overflow"

    def _quote(self, last: Call, reminder: str) -> str:
        transcript = self._history.transcript(last)
        if transcript is None or last.outcome == "overflow":
            return ""
        said_again = set(_paragraphs(self._request.prompt))
        earlier = transcript.prompt.removeprefix(_ANEW).partition(_HEADING)[0].removesuffix(_STILL_THERE)
        quotes = {
            "Its prompt also had this, which the one above replaces": "\n\n".join(
                paragraph for paragraph in _paragraphs(earlier) if paragraph not in said_again
            ),
            "It answered": transcript.output,
        }
        parts = [f"{title}:\n\n{_indented(text)}" for title, text in quotes.items() if text.strip()]
        parts += [reminder] if reminder else []
        return _HEADING + "\n\n".join(parts) if parts else ""


def _reminder(last: Call) -> str:
    if last.outcome == "unusable":
        return f"Your answer could not be used: {last.detail}. Give only the JSON object asked for."
    return "Your last turn ended before the work was done. Go on from where the files stand, and finish it."


def _paragraphs(text: str) -> list[str]:
    """Stripped, since the one that ended an earlier prompt had a line break that it lacks in a longer one."""
    return [paragraph.strip() for paragraph in text.split("\n\n")]


def _indented(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.strip()[-_QUOTED_CHARACTERS:].splitlines())
