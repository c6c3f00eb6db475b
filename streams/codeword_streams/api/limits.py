"""Limits on the size of a request, and load shedding for the requests in flight."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

MAX_BATCH_POSTS = 10_000
MAX_BODY_BYTES = 16 * 2**20
_MAX_BUFFERED_BYTES = 2 * MAX_BODY_BYTES
_MAX_IN_FLIGHT_REQUESTS = 1000
_BODY_TIMEOUT_SECONDS = 60


class RequestLimiter:
    """Bounds the number of requests in flight, and the total size of their bodies."""

    def __init__(self) -> None:
        self._in_flight_count = 0
        self._buffered_bytes = 0

    @asynccontextmanager
    async def read_body(self, request: Request) -> AsyncGenerator[bytearray]:
        """Yield the body of `request`, which counts against the limits until the context exits.

        Bytes are counted as they arrive, so an idle client reserves no buffer capacity.

        Raises:
            HTTPException: 408 on a timeout or a disconnect, 413 if the body is too large, or 503
                if the server is overloaded.
        """
        body = bytearray()
        self._in_flight_count += 1
        try:
            self._enforce_limits(int(request.headers.get("content-length", 0)))
            async with asyncio.timeout(_BODY_TIMEOUT_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._buffered_bytes += len(chunk)
                    self._enforce_limits(len(body))
            yield body
        except TimeoutError, ClientDisconnect:
            message = f"the request body was not received within {_BODY_TIMEOUT_SECONDS} seconds"
            raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message) from None
        finally:
            self._in_flight_count -= 1
            self._buffered_bytes -= len(body)

    def _enforce_limits(self, body_bytes: int) -> None:
        if body_bytes > MAX_BODY_BYTES:
            message = (
                f"the request body must be at most {MAX_BODY_BYTES:,} bytes, "
                f"got at least {body_bytes:,}"
            )
            raise HTTPException(HTTPStatus.CONTENT_TOO_LARGE, message)
        if (
            self._in_flight_count > _MAX_IN_FLIGHT_REQUESTS
            or self._buffered_bytes > _MAX_BUFFERED_BYTES
        ):
            message = (
                f"the server is overloaded: more than {_MAX_IN_FLIGHT_REQUESTS:,} requests or "
                f"{_MAX_BUFFERED_BYTES:,} body bytes are in flight; retry the request"
            )
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, message, {"Retry-After": "1"})
