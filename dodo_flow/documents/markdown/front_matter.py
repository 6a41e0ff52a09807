"""The YAML between two lines of `---` at the top of a Markdown document, or just below its title."""

import re

from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.documents.markdown.structure import FRONT_MATTER_AS_TYPED


def front_matter(path: str, text: str) -> YamlFile | None:
    found = re.match(FRONT_MATTER_AS_TYPED, text)
    return YamlFile(path, found[1], text.count("\n", 0, found.start(1)) + 1) if found else None


def without_front_matter(text: str) -> str:
    return text[found.end() :] if (found := re.match(FRONT_MATTER_AS_TYPED, text)) else text
