"""Stand-ins for the parts of the standard library that cost a hook more to import than to use.

A hook is a new process at every tool call, so the modules that it loads take these names from here. For the same
reason they hold paths as text, and import what only a rare path needs on that path.
"""

import sys
from operator import itemgetter

__all__ = ["TYPE_CHECKING", "Any", "ClassVar", "Generic", "Literal", "NamedTuple", "NoReturn", "TypeVar", "TypedDict"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, ClassVar, Generic, Literal, NamedTuple, NoReturn, TypedDict, TypeVar
else:

    class _Hint:
        def __init__(self, *_, **__):
            pass

        def __class_getitem__(cls, _):
            return cls

    Any = ClassVar = Generic = Literal = NoReturn = TypeVar = _Hint
    TypedDict = dict

    class NamedTuple(tuple):
        """Unlike the original, it compiles no code for each class."""

        def __init_subclass__(cls):
            cls._fields = tuple(cls.__annotations__)
            cls._defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for position, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(position)))

        def __new__(cls, *values, **named):
            given = dict(zip(cls._fields, values, strict=False), **named)
            complete = cls._defaults | given
            if len(given) != len(values) + len(named) or complete.keys() != set(cls._fields):
                raise TypeError(f"{cls.__name__} has the fields {', '.join(cls._fields)}")
            return super().__new__(cls, map(complete.get, cls._fields))

        def __getnewargs__(self):
            return tuple(self)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes):
            return type(self)(**self._asdict() | changes)


def import_module(name: str) -> Any:
    __import__(name)
    return sys.modules[name]


def sha256_hex(data: bytes) -> str:
    return str(_hashes("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256(data).hexdigest())


def sha1_hex(data: bytes) -> str:
    return str(_hashes("_sha1").sha1(data, usedforsecurity=False).hexdigest())


def _hashes(module: str) -> Any:
    """Import the interpreter's own implementation where it has one, since `hashlib` loads OpenSSL."""
    try:
        return import_module(module)
    except ImportError:
        return import_module("hashlib")
