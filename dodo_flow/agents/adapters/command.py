"""Any program that reads a prompt on stdin and writes its outputs in place."""

from dodo_flow.agents.adapter import Json, last_words
from dodo_flow.agents.adapters.wrapper import Wrapper
from dodo_flow.base.process import Finished


class CommandAdapter(Wrapper):
    converses = False

    def arguments(self) -> list[str]:
        return self.job.agent.options

    def environment(self) -> dict[str, str]:
        request = self.job.request
        told = {
            "FLOW_CHANGE": request.change,
            "FLOW_CHANGE_DIR": request.change_dir,
            "FLOW_TARGET": request.target,
            "FLOW_MODE": request.mode,
            "FLOW_ATTEMPT": str(request.attempt),
            "FLOW_INPUTS": "\n".join(request.inputs),
            "FLOW_OUTPUTS": "\n".join(request.outputs),
        }
        return super().environment() | told | ({"FLOW_MODEL": self.job.agent.model} if self.job.agent.model else {})

    def phrase(self, prompt: str) -> str:
        return prompt

    def read(self, event: Json) -> None:
        """All that it prints is its reply."""

    def hear(self, line: str) -> str:
        return f"{line}\n"

    def conclude(self, finished: Finished) -> None:
        self.turn.text = finished.stdout
        self.turn.outcome = "crash" if finished.exit_code else "done"
        self.turn.detail = last_words(finished) if finished.exit_code else ""
