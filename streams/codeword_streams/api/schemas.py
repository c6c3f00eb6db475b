"""Request and response types, and their JSON Schemas. The class names are public in OpenAPI."""

from typing import Annotated, Any

from msgspec import Meta, Struct, json

from codeword import MAX_NAME_CHARS, MAX_TEXT_CHARS, RESULT_SCHEMA_VERSION, Result

type _Identifier = Annotated[str, Meta(max_length=MAX_NAME_CHARS)] | int | None

_JSON_SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"


class PostInput(Struct):
    """A post. Other fields are ignored."""

    text: Annotated[str, Meta(max_length=MAX_TEXT_CHARS, examples=["smoked ice all night"])]
    id: _Identifier = None
    source: _Identifier = None
    created_at: Annotated[
        str | float | None, Meta(description="ISO 8601, or epoch seconds or milliseconds.")
    ] = None
    deleted: Annotated[bool, Meta(description="A deletion needs no text.")] = False


class Batch(Struct):
    """The request body of `POST /scan/batch`."""

    posts: list[PostInput]


class Refusal(Struct):
    """A rejected post: its zero-based index in `posts`, and the validation error."""

    index: int
    reason: str


class BatchAnswer(Struct):
    """The response of `POST /scan/batch`. `results` has one element per post, in request order."""

    results: list[Result | None]
    rejected: list[Refusal]


class Listing(Struct):
    """The response of `GET /flags`."""

    results: list[Result]


def build_schema_components(ref_template: str, *struct_types: type) -> dict[str, Any]:
    """Return the schemas of `struct_types` and their nested types, linked by `ref_template`."""
    _, schemas = json.schema_components(struct_types, ref_template=ref_template)
    if post_schema := schemas.get("PostInput"):
        deletion_schema = {"properties": {"deleted": {"const": True}}, "required": ["deleted"]}
        post_schema["anyOf"] = [{"required": post_schema.pop("required")}, deletion_schema]
    if result_schema := schemas.get("Result"):
        result_schema["properties"]["schema"] = {"const": RESULT_SCHEMA_VERSION}
        result_schema["required"] = list(result_schema["properties"])
    return schemas


def build_json_schema(struct_type: type) -> dict[str, Any]:
    """Return a self-contained JSON Schema document for `struct_type`."""
    definitions = build_schema_components("#/$defs/{name}", struct_type)
    schema = {"$schema": _JSON_SCHEMA_DIALECT, **definitions.pop(struct_type.__name__)}
    if definitions:
        schema["$defs"] = definitions
    return schema
