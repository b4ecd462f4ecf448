"""Which paths are not indexed, and why. The client applies these rules, and the deployment applies them again."""

import re
from collections.abc import Sequence

from teamgraph_core.errors import Invalid
from teamgraph_core.indexing.limits import MAX_FILE_BYTES
from teamgraph_core.paths import repo_relative, selected

BINARY = "binary"
GENERATED = "generated"
TOO_LARGE = f"over {MAX_FILE_BYTES // 2**20} MB"
LINK = "symbolic link"
NESTED = "nested repository"
UNREADABLE = "unreadable"

_BY_PATH = {
    "secret": re.compile(
        r"(?:^|/)(?:\.env(?:[.-](?!(?:.*\.)?(?:example|sample|template|dist)$)[^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars"
        r"|\.(?:npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)|kubeconfig"
        r"|\.?(?:credentials|secrets?|service[-_]account|client_secret[^/]*)\.(?:json|ya?ml|toml)|\.aws/credentials"
        r"|\.ssh/.*|[^/]+\.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate(?:\.backup)?))$",
        re.IGNORECASE,
    ),
    "dependency or cache": re.compile(
        r"(?:^|/)(?:node_modules|bower_components|site-packages|__pycache__|\.venv|\.tox|\.git|\.yarn"
        r"|\.(?:mypy|pytest|ruff)_cache)/"
    ),
    GENERATED: re.compile(
        r"(?:\.min\.(?:js|mjs|css)|\.(?:js|mjs|cjs|css|ts)\.map|\.lock|-lock\.(?:json|yaml)|npm-shrinkwrap\.json"
        r"|(?:^|/)go\.sum|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?|\.(?:g|[Dd]esigner)\.cs|\.snap)$"
    ),
    BINARY: re.compile(
        r"\.(?:png|jpe?g|gif|webp|avif|ico|bmp|tiff?|svg|pdf|zip|gz|tgz|bz2|xz|zst|7z|tar|jar|whl|so|dylib|dll|exe|[oa]"
        r"|class|pyc|wasm|woff2?|[ot]tf|eot|mp[34]|mov|wav|ogg|webm|sqlite3?|parquet|np[yz]|onnx|safetensors|mo)$",
        re.IGNORECASE,
    ),
}


def reason_by_path(path: str, exclude: Sequence[str]) -> str | None:
    """Return why a path is not indexed, or None if it is."""
    if not is_usable(path):
        return "unusable name"
    if exclude and selected(path, exclude):
        return "excluded by policy"
    return next((reason for reason, pattern in _BY_PATH.items() if pattern.search(path)), None)


def is_secret(path: str) -> bool:
    """Return whether a file of this name usually holds secrets."""
    return bool(_BY_PATH["secret"].search(path))


def is_dependency_or_cache(path: str) -> bool:
    """Return whether a path lies in a folder of installed packages or of a tool's cache."""
    return bool(_BY_PATH["dependency or cache"].search(path))


def is_usable(path: str) -> bool:
    """Return whether a path can be sent and stored as it is."""
    try:
        return len(path.encode()) <= 1024 and repo_relative(path) == path
    except (Invalid, UnicodeEncodeError):
        return False
