"""What clients of a release rely on. `python -m tests.contracts.promised` records it, when a release is made."""

import json
from pathlib import Path

from teamgraph_contracts.catalog import public_operations

PROMISED = Path(__file__).with_name("promised.json")


def interface():
    """For each public operation, the arguments that it takes and requires, and its reply's fields, nested ones too."""
    described = {}
    for name, operation in public_operations().items():
        request, reply = operation.request.model_json_schema(), operation.reply.model_json_schema()
        arguments, required = _fields(request, request)
        described[name] = {"takes": arguments, "requires": required, "returns": _fields(reply, reply)[0]}
    return described


def _fields(schema, root, prefix="", within=()):
    names, required = [], [prefix + name for name in schema.get("required", [])]
    parts = [(part, prefix, within) for part in (*schema.get("anyOf", []), *schema.get("oneOf", []))]
    parts += [(schema[key], prefix, within) for key in ("items", "additionalProperties") if schema.get(key)]
    if (model := schema.get("$ref", "").rpartition("/")[2]) and model not in within:
        parts.append((root["$defs"][model], prefix, (*within, model)))
    for name, part in schema.get("properties", {}).items():
        names.append(prefix + name)
        parts.append((part, f"{prefix}{name}.", within))
    for part, *place in parts:
        if isinstance(part, dict):
            more_names, more_required = _fields(part, root, *place)
            names, required = names + more_names, required + more_required
    return sorted(set(names)), sorted(set(required))


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(described)}" for name, described in interface().items())
    PROMISED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
