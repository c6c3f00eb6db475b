"""Assemble the FastAPI application from its routers."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from importlib import metadata

from fastapi import Depends, FastAPI

from codeword import BadRecordError, Detector, InputError, PostFields, TooLargeError
from codeword_streams.api.auth import TokenAuth
from codeword_streams.api.batcher import DynamicBatcher
from codeword_streams.api.openapi import register_schemas
from codeword_streams.api.responses import create_error_response
from codeword_streams.api.routes.flags import create_flags_router
from codeword_streams.api.routes.review import create_review_router
from codeword_streams.api.routes.scan import create_scan_router
from codeword_streams.errors import ServiceError
from codeword_streams.review.service import ReviewService
from codeword_streams.store.flag_store import FlagStore

_STATUS_BY_ERROR_CLASS = {
    TooLargeError: HTTPStatus.CONTENT_TOO_LARGE,
    BadRecordError: HTTPStatus.UNPROCESSABLE_CONTENT,
    InputError: HTTPStatus.UNPROCESSABLE_CONTENT,
    ServiceError: HTTPStatus.SERVICE_UNAVAILABLE,
}


def create_app(
    get_detector: Callable[[], Detector],
    fields: PostFields,
    store: FlagStore,
    review_service: ReviewService,
    token: str | None,
) -> FastAPI:
    """Create the application, with `token` as its bearer token, or loopback-only if it is None.

    The scan routes parse posts by `fields` and call `get_detector` for each batch. The flag routes
    read `store`, and the review routes call `review_service`.
    """
    app = FastAPI(title="Codeword", version=metadata.version("codeword"), redoc_url=None)
    auth = TokenAuth(token)
    scan_router = create_scan_router(DynamicBatcher(get_detector), fields)
    for router in (scan_router, create_flags_router(store)):
        app.include_router(router, dependencies=[Depends(auth)])
    app.include_router(create_review_router(review_service, auth))
    for error_class, status in _STATUS_BY_ERROR_CLASS.items():
        app.add_exception_handler(error_class, partial(create_error_response, status))

    @app.get("/healthz", operation_id="health_healthz_get")
    async def get_health() -> str:
        """Return "ok", without authentication. The port opens only after the model is loaded."""
        return "ok"

    register_schemas(app)
    return app
