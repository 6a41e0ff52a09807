"""The YAML between two lines of `---` at the top of a Markdown document, or just below its title."""

import re

from dodo_flow.base.yaml_file import YamlFile

_FRONT_MATTER = re.compile(r"(?s)\s*+(?:# [^\n]*\n\s*+(?=---[ \t]*\n\w+:))?---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)")


def front_matter(path: str, text: str) -> YamlFile | None:
    found = _FRONT_MATTER.match(text)
    return YamlFile(path, found[1], text.count("\n", 0, found.start(1)) + 1) if found else None


def without_front_matter(text: str) -> str:
    return text[found.end() :] if (found := _FRONT_MATTER.match(text)) else text
