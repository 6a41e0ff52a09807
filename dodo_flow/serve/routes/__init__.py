"""Every owner serves every module here, over the socket and behind the TCP guard alike.

A module lists Litestar handlers or routers in `handlers`, which go below /v1, or in `pages`, which go at the top, as
static files do. A handler may ask for `hub: Given[Hub]`. One that reads files says `sync_to_thread=True`. A FlowError
that it raises becomes an envelope, and `guards=[socket_only]` keeps it from TCP.
"""

from typing import TypeVar

from litestar.di import NamedDependency
from litestar.params import SkipValidation

T = TypeVar("T")
Given = NamedDependency[SkipValidation[T]]
