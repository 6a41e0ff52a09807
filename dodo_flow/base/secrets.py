"""Keeps the values of secret-looking environment variables out of prompts, logs and reports."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

# Anything shorter turns up in ordinary text by chance, and masking it there would garble a prompt.
MIN_LENGTH = 8

_SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|(KEY|TOKEN|AUTH|AUTHORIZATION)S?(_|\d|$)"
    r"|(^|_)(PASS|PAT|DSN|JWT)(_|$)|_PWD$",
    re.IGNORECASE,
)
_NAMES_A_PLACE = re.compile(r"_(FILE|PATH|DIR|SOCK)$|^(XAUTHORITY|GIT_CONFIG_KEY_\d+)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
# The stock passwords of development databases are also words that specs and code are full of.
_STOCK_VALUES = frozenset({"password", "postgres", "changeme", "rabbitmq", "disabled"})


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAMES_A_PLACE.search(name)


def redact(text: str, more: Mapping[str, str] | None = None, *, by_line: bool = False) -> str:
    """`text` with each secret of the environment, and of `more`, replaced by its variable's name.

    `by_line` is for text that comes a line at a time, in which a secret of several lines is never whole.
    """
    variables = (*os.environ.items(), *(more or {}).items())
    if by_line:
        variables = tuple((name, line) for name, value in variables for line in value.split("\n"))
    for secret, name in _secrets(variables):
        text = text.replace(secret, f"[redacted {name}]")
    return text


@lru_cache(maxsize=8)
def _secrets(variables: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    """Longest first, so that a secret which holds another is not left half masked."""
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
