"""Every declared operation, found in the modules of `teamgraph_contracts.operations`."""

import importlib
import pkgutil
from functools import cache
from typing import Any, get_args

from teamgraph_contracts import operations as declarations
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operation import Access, Operation, ServiceName
from teamgraph_core.errors import NotFound


@cache
def operations() -> dict[str, Operation[Any, Any]]:
    found: dict[str, Operation[Any, Any]] = {}
    for module in pkgutil.iter_modules(declarations.__path__, f"{declarations.__name__}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Operation) and found.setdefault(value.name, value) is not value:
                raise ValueError(f"The operation {value.name} is declared twice.")
    return dict(sorted(found.items()))


@cache
def public_operations() -> dict[str, Operation[Any, Any]]:
    return {name: operation for name, operation in operations().items() if operation.access is not Access.SERVICE}


def public_operation(name: str) -> Operation[Any, Any]:
    """Return the public operation of that name. Raises NotFound, suggesting the closest name."""
    if name not in public_operations():
        raise NotFound(f"There is no operation {name[:80]!r}.{suggest(name, public_operations())}")
    return public_operations()[name]


def service_names() -> list[ServiceName]:
    """Return the services of a complete deployment."""
    return sorted(get_args(ServiceName))
