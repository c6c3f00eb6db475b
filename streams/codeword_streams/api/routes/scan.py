"""Routes that score the posts in a request body."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.requests import ClientDisconnect

from codeword import (
    BadRecordError,
    Post,
    PostFields,
    Result,
    TooLargeError,
    decode_json_object,
    parse_post,
)
from codeword_streams.api.batcher import DynamicBatcher
from codeword_streams.api.limits import MAX_BATCH_POSTS, RequestLimiter
from codeword_streams.api.openapi import build_route_options
from codeword_streams.api.responses import create_json_response
from codeword_streams.api.schemas import Batch, BatchAnswer, PostInput, Refusal

_IncludeLiteral = Annotated[
    bool, Query(alias="all", description="Also return candidates that score below the threshold.")
]


def create_scan_router(batcher: DynamicBatcher, fields: PostFields) -> APIRouter:
    """Create the `/scan` routes, which parse posts by `fields` and score them with `batcher`."""
    router, limiter = APIRouter(), RequestLimiter()

    async def score_posts(
        request: Request, posts: Sequence[Post], include_literal: bool
    ) -> list[Result]:
        results: list[Result] = []
        async for chunk_results in batcher.scan_posts(posts, include_literal):
            results += chunk_results
            if len(results) < len(posts) and await request.is_disconnected():
                raise ClientDisconnect
        return results

    @router.post("/scan", **build_route_options("scan_scan_post", Result, PostInput))
    async def scan_post(request: Request, include_literal: _IncludeLiteral = False) -> Response:
        """Score one post. The result is not stored."""
        async with limiter.read_body(request) as body:
            post = parse_post(decode_json_object(body), "request:1", fields=fields)
            [result] = await score_posts(request, [post], include_literal)
        return create_json_response(result)

    @router.post(
        "/scan/batch", **build_route_options("scan_batch_scan_batch_post", BatchAnswer, Batch)
    )
    async def scan_batch(request: Request, include_literal: _IncludeLiteral = False) -> Response:
        """Score a batch of posts. An invalid post has a null result, and the others are scored."""
        async with limiter.read_body(request) as body:
            records = _decode_batch(body)
            posts_by_index, rejected = _parse_records(records, fields)
            results = await score_posts(request, list(posts_by_index.values()), include_literal)
        results_by_index = dict(zip(posts_by_index, results, strict=True))
        ordered_results = list(map(results_by_index.get, range(len(records))))
        return create_json_response(BatchAnswer(ordered_results, rejected))

    return router


def _decode_batch(body: bytearray) -> list[object]:
    records = decode_json_object(body).get("posts")
    if not isinstance(records, list):
        raise BadRecordError("the request body must contain a list named 'posts'")
    if len(records) > MAX_BATCH_POSTS:
        raise TooLargeError(
            f"'posts' must contain at most {MAX_BATCH_POSTS:,} posts, got {len(records):,}"
        )
    return records


def _parse_records(
    records: Sequence[object], fields: PostFields
) -> tuple[dict[int, Post], list[Refusal]]:
    """Return the valid posts by their index in `records`, and the errors of the invalid ones."""
    posts_by_index, rejected = {}, []
    for index, record in enumerate(records):
        try:
            if not isinstance(record, dict):
                raise BadRecordError("not a JSON object")
            posts_by_index[index] = parse_post(record, f"request:{index + 1}", fields=fields)
        except BadRecordError as error:
            rejected.append(Refusal(index, str(error)))
    return posts_by_index, rejected
