"""The packages that only some users install."""

from importlib.util import find_spec

from dodo_flow.base.errors import UsageError

_SERVER = ("litestar", "uvicorn")
_MODULES = {
    "serve": _SERVER,
    "tui": (*_SERVER, "textual"),
    "mcp": ("mcp",),
    "acp": ("acp",),
    "dask": ("distributed",),
}


def is_installed(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str) -> None:
    if not is_installed(extra):
        raise UsageError(f"This needs the {extra} extra", f"In flow's clone, run: pipx install --force '.[{extra}]'")
