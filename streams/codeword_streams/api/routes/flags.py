"""Routes that query the results that the workers wrote to the flag store."""

from http import HTTPStatus
from typing import Annotated

import msgspec
from fastapi import APIRouter, HTTPException, Query, Response

from codeword import Post, Result
from codeword_streams.api.openapi import build_route_options
from codeword_streams.api.responses import create_json_response
from codeword_streams.api.schemas import Listing
from codeword_streams.store.flag_store import FlagStore
from codeword_streams.store.indexes import LATEST_INDEX_SIZE


def create_flags_router(store: FlagStore) -> APIRouter:
    """Create the `/flags` routes, which read from `store`."""
    router = APIRouter()

    @router.get("/flags/post", **build_route_options("flags_of_post_flags_post_get", Result))
    def get_post_flags(id: str, source: str | None = None) -> Response:
        """Return the stored result of the post with this `id` and `source`."""
        key = Post(id, "", source).key
        stored_result = store.get_stored_results([key]).get(key)
        if not (stored_result and stored_result.document):
            raise HTTPException(HTTPStatus.NOT_FOUND, "no flags are stored for this id and source")
        return create_json_response(msgspec.Raw(stored_result.document))

    @router.get("/flags", **build_route_options("latest_flags_flags_get", Listing))
    def list_latest_flags(
        category: str | None = None,
        source: str | None = None,
        limit: Annotated[int, Query(ge=1, le=LATEST_INDEX_SIZE)] = 50,
    ) -> Response:
        """Return up to `limit` flagged posts, newest first, filtered by `category` and `source`."""
        results = store.list_latest_results(category.lower() if category else None, source, limit)
        return create_json_response(Listing(results))

    return router
