"""The tokens in the front matter of `ui-design.md`."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, field

from dodo_flow.base.errors import Finding, KeyPath, UnreadableError
from dodo_flow.documents.markdown.front_matter import front_matter, without_front_matter

MAX_TOKENS = 1000

_SYNONYMS = {"colours": "colors", "letter-spacing": "tracking"}
_TEXT_NAMES = ("text", "text-muted", "foreground")
_GROUND_NAMES = ("background", "surface")


class Pair(Struct, frozen=True, forbid_unknown_fields=True):
    """Two colour tokens that are seen one upon the other."""

    color: str
    on: str
    use: Literal["text", "large", "ui"] = "text"

    @property
    def minimum(self) -> float:
        """The ratio that WCAG 2.2 asks for at level AA, in criteria 1.4.3 and 1.4.11."""
        return 4.5 if self.use == "text" else 3.0


class TypeStyle(Struct, frozen=True):
    family: str = ""
    size: str = ""
    weight: str = ""
    line_height: str = field(default="", name="line-height")
    tracking: str = ""


class Token(Struct, frozen=True):
    value: str
    where: KeyPath


class _Fields(Struct):
    tone: str = ""
    colors: dict[str, Any] = {}
    contrast: list[Pair] = []
    typography: dict[str, TypeStyle | str] = {}
    spacing: dict[str, Any] | list[str] = {}
    radius: dict[str, Any] | list[str] = {}


class UiDesign:
    """The tokens of one `ui-design.md`. A nested token's name is its keys joined with hyphens: `dark-text`."""

    def __init__(self, path: str, text: str) -> None:
        if (source := front_matter(path, text)) is None:
            remedy = "Start the file with '---', then tone, colors, typography and spacing, then '---'."
            raise UnreadableError(Finding(path, 1, "V3: there is no front matter to declare the tone", remedy))
        self.path = path
        self.source = source
        source.data = _respelled(source.data)
        fields, self.faults = self.source.convert(_Fields)
        fields = fields or _Fields()
        self.tone = fields.tone.strip()
        self.colors = dict(_tokens(fields.colors, ("colors",)))
        self.spacing = dict(_tokens(fields.spacing, ("spacing",)))
        self.radius = dict(_tokens(fields.radius, ("radius",)))
        self.typography = {
            name: TypeStyle(style) if isinstance(style, str) else style for name, style in fields.typography.items()
        }
        self._declared = fields.contrast
        if len(self.colors) + len(self.typography) + len(self._declared) > MAX_TOKENS:
            problem = f"there are over {MAX_TOKENS:,} colours, type styles and pairs"
            raise UnreadableError(Finding(path, 1, problem, "Keep those that this change uses."))
        rest = without_front_matter(text)
        self.head = text.removesuffix(rest)
        # Blank lines stand in for the front matter, whose comments would pass for headings.
        title = "".join(re.findall(r"\A\s*+# .*", self.head))
        self.body = title + "\n" * self.head.count("\n", len(title)) + rest

    def pairs(self) -> dict[Pair, KeyPath]:
        """The pairs under `contrast`, and those that the names imply, so that leaving a pair out does not hide it."""
        names = {_hyphenated(name): name for name in self.colors}
        implied = {
            Pair(name, names[ground]): token.where
            for name, token in self.colors.items()
            for ground in _grounds(_hyphenated(name))
            if ground in names
        }
        return implied | {pair: ("contrast", index) for index, pair in enumerate(self._declared)}


def _respelled(data: Any) -> Any:
    """`data` with keys such as `Contrast` or `fontFamily` in flow's spelling. Unknown keys are silently passed over."""

    def keys(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {
            _SYNONYMS.get(name := _hyphenated(key).removeprefix("font-"), name): each for key, each in value.items()
        }

    data = keys(data)
    if isinstance(data, dict) and isinstance(styles := data.get("typography"), dict):
        data["typography"] = {name: keys(style) for name, style in styles.items()}
    return data


def _hyphenated(name: str) -> str:
    return re.sub(r"[_ ]|(?<=[a-z])(?=[A-Z])", "-", name).lower()


def _tokens(value: object, where: tuple[str | int, ...]) -> Iterator[tuple[str, Token]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _tokens(each, (*where, key))
    else:
        yield "-".join(map(str, where[1:])), Token(str(value).strip(), where)


def _grounds(name: str) -> Iterator[str]:
    if found := re.fullmatch(r"(.*-)?on-(.+)", name):
        yield (found[1] or "") + found[2]
    for text in _TEXT_NAMES:
        if f"-{name}".endswith(f"-{text}"):
            yield from (name.removesuffix(text) + ground for ground in _GROUND_NAMES)
    if name.endswith("-foreground"):
        yield name.removesuffix("-foreground")
