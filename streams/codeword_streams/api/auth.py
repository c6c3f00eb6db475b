"""Bearer token authentication, and protection against DNS rebinding and CSRF."""

from http import HTTPStatus
from ipaddress import ip_address
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    """Return whether `host` is a loopback IP address or "localhost"."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class TokenAuth:
    """A FastAPI dependency that requires the bearer `token`, or a loopback Host if it is None."""

    def __init__(self, token: str | None) -> None:
        self._token = token

    async def __call__(self, request: Request, bearer: _Bearer) -> None:
        """Raise 401 if `bearer` is not the token, or 403 if `request` has a disallowed Host."""
        if self._token is None:
            # DNS rebinding: a site can resolve its own name to 127.0.0.1 and read the responses.
            if not is_loopback(request.url.hostname or ""):
                message = "the Host header must be a loopback address when no token is configured"
                raise HTTPException(HTTPStatus.FORBIDDEN, message)
        elif not (bearer and compare_digest(bearer.credentials.encode(), self._token.encode())):
            message = "missing or invalid token; send the header `Authorization: Bearer TOKEN`"
            raise HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})


async def reject_cross_site_request(request: Request) -> None:
    """Raise 403 or 415 unless `request` is same-origin JSON, to protect writes from CSRF.

    A cross-site form cannot send JSON, and a cross-site script needs a CORS preflight, which this
    server never grants.
    """
    fetch_site = request.headers.get("sec-fetch-site", "same-origin")
    if fetch_site != "same-origin":
        message = f"Sec-Fetch-Site must be 'same-origin', got {fetch_site!r}"
        raise HTTPException(HTTPStatus.FORBIDDEN, message)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip()
    if media_type != "application/json":
        message = f"Content-Type must be 'application/json', got {media_type!r}"
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
