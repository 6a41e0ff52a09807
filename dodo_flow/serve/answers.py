"""Which HTTP status goes with which outcome."""

from http import HTTPStatus

from litestar import Response
from litestar.openapi import ResponseSpec

from dodo_flow.ops.client.messages import Envelope
from dodo_flow.queue.state import Outcome

_STATUSES: dict[Outcome, HTTPStatus] = {
    "usage_error": HTTPStatus.BAD_REQUEST,
    "not_authorized": HTTPStatus.UNAUTHORIZED,
    "transport_not_permitted": HTTPStatus.FORBIDDEN,
    "change_not_found": HTTPStatus.NOT_FOUND,
}
REFUSALS = {
    status.value: ResponseSpec(Envelope, generate_examples=False, description=status.phrase)
    for status in (*_STATUSES.values(), HTTPStatus.CONFLICT)
}
"""What any route may answer."""


def answer(envelope: Envelope) -> Response[Envelope]:
    status = _STATUSES.get(envelope.outcome, HTTPStatus.CONFLICT) if envelope.exit else HTTPStatus.OK
    return Response(envelope, status_code=status)
