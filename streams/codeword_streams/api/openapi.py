"""Describe msgspec types in the OpenAPI document, since FastAPI cannot introspect them."""

from typing import Any

from fastapi import FastAPI

from codeword_streams.api.schemas import Batch, BatchAnswer, Listing, build_schema_components

_REF_TEMPLATE = "#/components/schemas/{name}"


def build_route_options(
    operation_id: str, response_type: type, request_type: type | None = None
) -> dict[str, Any]:
    """Return route decorator arguments that document `response_type` and `request_type`.

    `operation_id` is explicit because generated clients depend on it, and FastAPI would otherwise
    derive it from the name of the route function.
    """
    openapi_extra = None
    if request_type:
        openapi_extra = {"requestBody": {"required": True, **_build_content(request_type)}}
    return {
        "operation_id": operation_id,
        "responses": {200: _build_content(response_type)},
        "openapi_extra": openapi_extra,
    }


def register_schemas(app: FastAPI) -> None:
    """Add the referenced schemas to the OpenAPI document of `app`, once it has all its routes."""
    schemas = build_schema_components(_REF_TEMPLATE, Batch, BatchAnswer, Listing)
    app.openapi()["components"]["schemas"].update(schemas)


def _build_content(struct_type: type) -> dict[str, Any]:
    schema = {"$ref": _REF_TEMPLATE.format(name=struct_type.__name__)}
    return {"content": {"application/json": {"schema": schema}}}
