"""Encode values and errors as JSON responses."""

from http import HTTPStatus

import msgspec
from fastapi import Request, Response


def create_json_response(content: object, status: HTTPStatus = HTTPStatus.OK) -> Response:
    """Return a response with `status`, and `content` encoded by msgspec."""
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def create_error_response(status: HTTPStatus, request: Request, error: Exception) -> Response:
    """Return a response with `status`, and the message of `error` as its `detail`.

    `request` is unused, but is part of the signature of a FastAPI exception handler.
    """
    return create_json_response({"detail": str(error)}, status)
