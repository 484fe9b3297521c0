"""Dataclasses as compact JSON, checked against their annotations when read."""

import dataclasses
import functools
import json
import types
import typing
from typing import Any, Literal, TypeVar

T = TypeVar("T")


def dumps(value: object) -> str:
    """ASCII JSON without the fields that hold their default."""
    return json.dumps(value, default=_set_fields, separators=(",", ":"))


def loads(kind: type[T], text: str) -> T:
    """Raises ValueError for text that is not a `kind`. Unknown fields are ignored."""
    try:
        return typing.cast(T, _convert(kind, json.loads(text), kind.__name__.lower()))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _set_fields(value: Any) -> dict[str, object]:
    return {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        if getattr(value, field.name) != _default(field)
    }


def _default(field: "dataclasses.Field[Any]") -> object:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


_hints = functools.cache(typing.get_type_hints)


def _convert(kind: Any, value: Any, where: str) -> Any:
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # only `X | None` is used
        return None if value is None else _convert(args[0], value, where)
    if origin is Literal and value in args:
        return value
    if origin is list and isinstance(value, list):
        return [_convert(args[0], item, where) for item in value]
    if origin is dict and isinstance(value, dict):
        return {name: _convert(args[1], item, where) for name, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = {
            name: _convert(hint, value[name], name) for name, hint in _hints(kind).items() if name in value
        }
        try:
            return kind(**fields)
        except TypeError:
            raise ValueError(f"'{where}' lacks a field") from None
    raise ValueError(f"'{where}' has an unexpected value")
