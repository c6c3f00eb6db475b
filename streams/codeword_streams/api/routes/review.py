"""The review page, and the private routes that its script calls."""

from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from codeword import InputError, decode_json_object
from codeword.evaluation import Label
from codeword_streams.api.auth import TokenAuth, reject_cross_site_request
from codeword_streams.api.limits import RequestLimiter
from codeword_streams.api.responses import create_json_response
from codeword_streams.review.service import ReviewService

_PACKAGE_DIRECTORY = Path(__file__).parents[2]
_PAGE_PATH = _PACKAGE_DIRECTORY / "review" / "review.html"
_ASSET_PATHS = {
    "review.js": _PACKAGE_DIRECTORY / "review" / "review.js",
    "review.css": _PACKAGE_DIRECTORY / "review" / "review.css",
    "page.css": _PACKAGE_DIRECTORY / "html_report" / "page.css",
}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-cache",
}


class _AcceptTermRequest(msgspec.Struct):
    term: str
    category: str
    meaning: str | None = None


def create_review_router(review_service: ReviewService, auth: TokenAuth) -> APIRouter:
    """Create the `/review` routes for `review_service`, with `auth` on those that carry data.

    The page and its assets are static, so they require no token.
    """
    router, limiter = APIRouter(prefix="/review", include_in_schema=False), RequestLimiter()
    read_dependencies = [Depends(auth)]
    write_dependencies = [Depends(auth), Depends(reject_cross_site_request)]

    async def handle_write[Payload](
        request: Request, payload_type: type[Payload], write_payload: Callable[[Payload], object]
    ) -> Response:
        async with limiter.read_body(request) as body:
            try:
                payload = msgspec.convert(decode_json_object(body), payload_type)
                return create_json_response(await run_in_threadpool(write_payload, payload))
            except (msgspec.ValidationError, UnicodeError) as error:
                raise InputError(str(error)) from None
            except OSError as error:
                message = f"cannot write {error.filename or 'the file'}: {error.strerror}"
                raise HTTPException(HTTPStatus.INSUFFICIENT_STORAGE, message) from None

    @router.get("")
    def get_page() -> Response:
        return FileResponse(_PAGE_PATH, headers=_PAGE_HEADERS)

    @router.get("/assets/{name}")
    def get_asset(name: str) -> Response:
        if name not in _ASSET_PATHS:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return FileResponse(_ASSET_PATHS[name], headers=_PAGE_HEADERS)

    @router.get("/queue", dependencies=read_dependencies)
    def get_queue(skipped_count: Annotated[int, Query(ge=0, le=1_000_000)] = 0) -> Response:
        return create_json_response(review_service.get_queue(skipped_count))

    @router.post("/verdicts", dependencies=write_dependencies)
    async def record_verdict(request: Request) -> Response:
        return await handle_write(request, Label, review_service.record_verdict)

    @router.get("/terms", dependencies=read_dependencies)
    def get_suggested_terms() -> Response:
        return create_json_response(review_service.get_suggested_terms())

    @router.post("/terms", dependencies=write_dependencies)
    async def accept_term(request: Request) -> Response:
        def write_term(payload: _AcceptTermRequest) -> None:
            review_service.accept_term(payload.term, payload.category, payload.meaning)

        return await handle_write(request, _AcceptTermRequest, write_term)

    return router
