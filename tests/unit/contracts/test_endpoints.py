"""The hook, the bridge and core load no pydantic, and declare the keys that they use. Those must be the right ones."""

import importlib
import pkgutil
import types
import typing

import pytest

import teamgraph_cli.bridge
import teamgraph_core
import teamgraph_hook
from teamgraph_contracts.catalog import public_operations
from teamgraph_core.client.http import Endpoint

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def endpoints():
    found = []
    for package in (teamgraph_core, teamgraph_hook, teamgraph_cli.bridge):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            found += [
                each for each in vars(importlib.import_module(module.name)).values() if isinstance(each, Endpoint)
            ]
    return list(dict.fromkeys(found))


def mismatches(hint, schema, definitions, place):
    """List where a type hint and a JSON schema disagree."""
    if "$ref" in schema:
        return mismatches(hint, definitions[schema["$ref"].rpartition("/")[2]], definitions, place)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        options = [each for each in arguments if each is not type(None)]
        return [problem for each in options for problem in mismatches(each, schema, definitions, place)]
    if options := schema.get("anyOf"):
        return min(
            (mismatches(hint, each, definitions, place) for each in options if each.get("type") != "null"), key=len
        )
    if typing.is_typeddict(hint):
        fields = schema.get("properties", {})
        return [
            problem
            for name, inner in typing.get_type_hints(hint).items()
            for problem in (
                mismatches(inner, fields[name], definitions, f"{place}.{name}")
                if name in fields
                else [f"{place}.{name} does not exist"]
            )
        ]
    if origin is list and "items" in schema:
        return mismatches(arguments[0], schema["items"], definitions, f"{place}[]")
    expected = "array" if origin is list else JSON_TYPES.get(hint)
    return [] if expected is None or schema.get("type", expected) == expected else [f"{place} is no {expected}"]


def problems(endpoint):
    operation = public_operations()[endpoint.name]
    request = operation.request.model_json_schema()
    reply = operation.reply.model_json_schema(mode="serialization")
    unsent = set(request.get("required", [])) - set(typing.get_type_hints(endpoint.request))
    return [
        *(f"request.{name} is required" for name in sorted(unsent)),
        *mismatches(endpoint.request, request, request.get("$defs"), "request"),
        *mismatches(endpoint.reply, reply, reply.get("$defs"), "reply"),
    ]


@pytest.mark.parametrize("endpoint", endpoints(), ids=lambda endpoint: endpoint.name)
def test_an_endpoint_agrees_with_its_operation(endpoint):
    assert problems(endpoint) == []


def test_a_renamed_a_retyped_and_a_missing_key_are_noticed():
    class Search(typing.TypedDict):
        limit: str

    class Hit(typing.TypedDict):
        body: str

    class Hits(typing.TypedDict):
        hits: list[Hit]

    assert problems(Endpoint("memory_search", Search, Hits)) == [
        "request.query is required",
        "request.limit is no string",
        "reply.hits[].body does not exist",
    ]
