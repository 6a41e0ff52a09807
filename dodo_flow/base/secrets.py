"""Keeps the values of secret-looking variables out of prompts, logs, reports and commits.

They are those of the environment, and those of the files that workspaces are given.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from dodo_flow.base.lazy_pattern import lazy_pattern

# Anything shorter turns up in ordinary text by chance, and masking it there would garble a prompt.
MIN_LENGTH = 8

_SECRET_NAME = lazy_pattern(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|(KEY|TOKEN|AUTH|AUTHORIZATION)S?(_|\d|$)"
    r"|(^|_)(PASS|PAT|DSN|JWT)(_|$)|_PWD$",
    re.IGNORECASE,
)
_NAMES_A_PLACE = lazy_pattern(r"_(FILE|PATH|DIR|SOCK)$|^(XAUTHORITY|GIT_CONFIG_KEY_\d+)$", re.IGNORECASE)
_URL_PASSWORD = lazy_pattern(r"://[^/:@\s]*:([^/@\s]+)@")
# The stock passwords of development databases are also words that specs and code are full of.
_STOCK_VALUES = frozenset({"password", "postgres", "changeme", "rabbitmq", "disabled"})
# AUTH_PROVIDER=keycloak and AUTH_URL=http://localhost:3000 are settings, which honest code may well repeat.
_NAMES_A_SETTING = lazy_pattern(
    r"(?i)_(HOST|DOMAIN|ISSUER|AUDIENCE|PROVIDER|TYPE|MODE|METHOD|NAME|USER(NAME)?|ALGORITHM|PREFIX|BACKEND)$"
    r"|(^|_)(PUBLIC|PUBLISHABLE)_|^(?-i:key)$"
)
_NO_SECRET_VALUE = lazy_pattern(r"https?://[\w.:-]+[a-z/]*|\$\{\w+\}|\$[A-Z_]+|\$\(.*|development|production")

_learned: dict[tuple[str, str], None] = {}
"""Names and values from files. Like the environment they belong to the process, so no text is masked without them."""


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAMES_A_PLACE.search(name)


def learn(variables: Iterable[tuple[str, str]]) -> None:
    """Treat these names and values, from now on, as if the environment had them."""
    _learned.update(dict.fromkeys(filter(_may_be_secret, variables)))


def guarded_secrets() -> dict[bytes, str]:
    """Each value that must not be committed, in each form that it may take, with its variable's name."""
    variables = (*filter(_may_be_secret, os.environ.items()), *_learned)
    return {os.fsencode(value): name for value, name in _secrets(variables)}


def redact(text: str, more: Mapping[str, str] | None = None, *, by_line: bool = False) -> str:
    """`text` with each secret of the environment, of the provided files and of `more`, replaced by its variable's name.

    `by_line` is for text that comes a line at a time, in which a secret of several lines is never whole.
    """
    variables = (*os.environ.items(), *_learned, *(more or {}).items())
    if by_line:
        variables = tuple((name, line) for name, value in variables for line in value.split("\n"))
    for secret, name in _secrets(variables):
        text = text.replace(secret, f"[redacted {name}]")
    return text


def _may_be_secret(variable: tuple[str, str]) -> bool:
    name, value = variable
    return bool(_URL_PASSWORD.search(value)) or not (_NAMES_A_SETTING.search(name) or _NO_SECRET_VALUE.fullmatch(value))


@lru_cache(maxsize=8)
def _secrets(variables: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    """Each secret with its variable's name, longest first, so that a secret which holds another is masked whole."""
    import json

    found = {
        form: name
        for name, value in variables
        for secret in _secrets_in(name, value)
        if len(secret) >= MIN_LENGTH and secret.casefold() not in _STOCK_VALUES
        for form in (secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    }
    return sorted(found.items(), key=lambda pair: -len(pair[0]))


def _secrets_in(name: str, value: str) -> Iterator[str]:
    yield from _URL_PASSWORD.findall(value)
    if looks_secret(name):
        yield value.strip()
