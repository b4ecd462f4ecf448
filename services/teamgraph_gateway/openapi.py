"""Generates the OpenAPI document and the reference page from the declared operations."""

from functools import cache
from html import escape
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pydantic.json_schema import models_json_schema

from teamgraph_contracts.catalog import public_operations
from teamgraph_contracts.models import Model
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.schemas import argument_rows
from teamgraph_core.client.http import KEY_HEADER, PROJECT_HEADER

_HEADERS = {
    PROJECT_HEADER: "The project's id. Needed with a login or a CI token; an agent's token names its project.",
    KEY_HEADER: "Send the same one with a retry, and a write takes effect once.",
}
_STYLE = (
    ":root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:56rem;margin:2rem auto;padding:0 1rem}"
    "h2{font:600 1.1rem ui-monospace,monospace;margin-top:2.5rem}td{padding:.1rem 1rem .1rem 0;vertical-align:top}"
)


class ErrorDetail(Model):
    code: str
    message: str


class ErrorReply(Model):
    error: ErrorDetail


def release() -> str:
    try:
        return version("teamgraph")
    except PackageNotFoundError:
        return "unreleased"


@cache
def openapi_document() -> dict[str, Any]:
    operations = public_operations().values()
    models: list[type[Model]] = [ErrorReply, *(model for each in operations for model in (each.request, each.reply))]
    references, definitions = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)], ref_template="#/components/schemas/{model}"
    )
    content = {model: {"application/json": {"schema": schema}} for (model, _), schema in references.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Teamgraph", "version": release()},
        "security": [{"token": []}],
        "paths": {f"/v1/{each.name}": {"post": _path(each, content)} for each in operations},
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


@cache
def reference_page() -> str:
    headers = "".join(f"<li><code>{name}</code>: {escape(meaning)}</li>" for name, meaning in _HEADERS.items())
    return (
        f"<!doctype html><html lang=en><meta charset=utf-8><title>Teamgraph API</title><style>{_STYLE}</style>"
        "<h1>Teamgraph API</h1><p>Send the arguments as JSON, with <code>Authorization: Bearer TOKEN</code>. "
        f'<a href="openapi.json">openapi.json</a> has the full schemas.</p><ul>{headers}</ul>'
        + "".join(map(_section, public_operations().values()))
    )


def _path(operation: Operation[Any, Any], content: dict[Any, Any]) -> dict[str, Any]:
    return {
        "operationId": operation.name,
        "description": operation.description,
        "tags": [operation.toolset or operation.service],
        "parameters": [
            {"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}
            for name, meaning in _HEADERS.items()
        ],
        "requestBody": {"content": content[operation.request]},
        "responses": {
            "200": {"description": "Done.", "content": content[operation.reply]},
            "default": {"description": "Refused or failed.", "content": content[ErrorReply]},
        },
    }


def _section(operation: Operation[Any, Any]) -> str:
    rows = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in argument_rows(operation.request)
    )
    return (
        f'<h2 id="{operation.name}">POST /v1/{operation.name}</h2>'
        f"<p>{escape(operation.description)} <em>Least access: {operation.access}.</em></p><table>{rows}</table>"
    )
