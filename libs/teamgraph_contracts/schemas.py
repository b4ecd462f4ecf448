"""Request schemas in two forms: compact for a model's context, and as rows for a reference page."""

import json
from typing import Any

from teamgraph_contracts.models import Request

Schema = dict[str, Any]

# Limits and formats are enforced with a clear error, so they need not cost tokens in every prompt.
_KEPT_KEYWORDS = ("type", "enum", "items", "properties", "required", "description")


def tool_schema(request: type[Request]) -> Schema:
    """Return the request's JSON schema without references or null options, which some clients and models reject."""
    full = request.model_json_schema()
    return {"properties": {}} | _compact(full, full.get("$defs", {}))


def argument_rows(request: type[Request]) -> list[tuple[str, str, str]]:
    """Return a row for each argument: its name, its type, and "required" or its default."""
    schema, full = tool_schema(request), request.model_json_schema()["properties"]

    def default(name: str) -> str:
        if name in schema.get("required", ()):
            return "required"
        value = full[name].get("default")
        return "" if value in (None, [], {}) else json.dumps(value)

    return [(name, _type_name(shape), default(name)) for name, shape in schema["properties"].items()]


def _compact(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    own = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf")}
    if "$ref" in schema:
        return _compact(definitions[schema["$ref"].rpartition("/")[2]] | own, definitions)
    if "anyOf" in schema:
        return _compact(next(each for each in schema["anyOf"] if each.get("type") != "null") | own, definitions)
    compact = {key: schema[key] for key in _KEPT_KEYWORDS if key in schema}
    if "const" in schema:
        compact["enum"] = [schema["const"]]
    if "items" in schema:
        compact["items"] = _compact(schema["items"], definitions)
    if "properties" in schema:
        compact.pop("description", None)  # A class's docstring is for programmers.
        compact["properties"] = {name: _compact(each, definitions) for name, each in schema["properties"].items()}
    return compact


def _type_name(schema: Schema) -> str:
    if "enum" in schema:
        return " or ".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"list of {_type_name(schema['items'])}"
    if "properties" in schema:
        return f"{{{', '.join(schema['properties'])}}}"
    return str(schema.get("type", "any"))
