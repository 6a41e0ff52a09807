"""What people read in place of the name that a lock gives to an input that is not a file."""

from dodo_flow.graph import inputs

_WORDS = {
    inputs.TASK_TEXT: "the task's text",
    inputs.TASK_ENTRY: "the task's contract entry",
    inputs.FEEDBACK_NOTES: "the feedback on it",
    inputs.ANSWERS: "what a person answered",
    inputs.PROMPT: "its prompt in the workflow",
    inputs.ROLE_PROMPT: "its role's prompt",
    inputs.TEMPLATE: "its template",
    inputs.RULES: "the list of rules for it",
    inputs.PROJECT_CONTEXT: "the project's context",
    inputs.COMMAND: "its command",
}


def in_words(name: str) -> str:
    return _WORDS.get(name, name)
