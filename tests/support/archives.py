"""Archives read and written as docs/architecture.md describes them, without the product's code."""

import gzip
import hashlib
import json


def lines(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def records(path, kind):
    """By section name."""
    found, section = {}, None
    for line in lines(path)[1:-1]:
        if "section" in line:
            section = line["section"]
        elif section["kind"] == kind:
            found.setdefault(section["name"], []).append(line)
    return found


def graph(path):
    """Every node by its partition and id."""
    return {(name, node["id"]): node for name, nodes in records(path, "graph").items() for node in nodes}


def write(path, content):
    """`content` is every line but the checksum."""
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in content).encode()
    path.write_bytes(gzip.compress(text + b'{"sha256":"%s"}\n' % hashlib.sha256(text).hexdigest().encode()))
    return path
