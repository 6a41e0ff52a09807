"""Reading the variables of `.env` and its like, so that the secret ones can be masked."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dodo_flow.base import secrets
from dodo_flow.base.lazy_pattern import lazy_pattern

_LARGEST = 1024 * 1024
_FOR_SECRETS = lazy_pattern(
    r"(?i)^(\.env(rc|[._-].*)?|.*\.env|\.dev\.vars|\.(npm|pypi)rc|.*\.(tfvars|key|pem))$"
    r"|(secret|credential)s?(\.(json|ya?ml|toml|ini|properties))?$"
)
_FOR_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties")
_DEFINITION = lazy_pattern(
    r"""(?m)(?:^|(?<=[{,]))[ \t]*+(?:export[ \t]+|//\S+:|- )?"""
    r"""(?P<json>")?(?P<name>[A-Za-z_][\w.-]*+)"?[ \t]*[=:][ \t]*+"""
    r"""(?:"(?P<escaped>(?:[^"\\]|\\.)*+)"|'(?P<quoted>[^']*+)'|`(?P<ticked>[^`]*+)`|(?(json)|(?P<bare>.*)))"""
)


def learn_from(top: Path, paths: Iterable[str]) -> None:
    """Mask from now on the secrets in those of these files that hold variables or settings."""
    for path in paths:
        if is_for_secrets(path) or path.endswith(_FOR_SETTINGS):
            with suppress(OSError):
                if (top / path).is_file() and (top / path).stat().st_size <= _LARGEST:
                    text = (top / path).read_text(encoding="utf-8-sig", errors="replace")
                    secrets.learn([("PRIVATE_KEY", text)] if _is_a_key(path, text) else variables_in(text))


def is_for_secrets(path: str) -> bool:
    return bool(_FOR_SECRETS.search(posixpath.basename(path)))


def variables_in(text: str) -> Iterator[tuple[str, str]]:
    """The names and values that `text` defines. Where programs differ on a value, each reading is given."""
    for found in _DEFINITION.finditer(text):
        if escaped := found["escaped"]:
            values = [escaped, escaped.replace("\\n", "\n").replace('\\"', '"').replace("\\\\", "\\")]
        elif bare := found["bare"]:
            values = [bare.partition(" #")[0], bare.partition("#")[0]]
        else:
            values = [found["quoted"] or found["ticked"] or ""]
        yield from ((found["name"], value.strip()) for value in values)


def _is_a_key(path: str, text: str) -> bool:
    return path.endswith(".key") or (path.endswith(".pem") and "PRIVATE KEY" in text)
