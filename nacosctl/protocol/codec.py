"""Dataclasses as compact JSON, checked against their annotations when read."""

import dataclasses
import functools
import json
import types
import typing
from typing import Any, Literal, TypeVar

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Unknown:
    """As the type of a field named `unknown`, it keeps what a later release stored, to be written back."""

    fields: dict[str, Any] = dataclasses.field(default_factory=dict)


NOTHING = Unknown()


def dumps(value: object) -> str:
    """ASCII JSON without the fields that hold their default."""
    return json.dumps(value, default=_set_fields, separators=(",", ":"))


def loads(kind: type[T], text: str) -> T:
    """Raises ValueError for text that is not a `kind`. Unknown fields are kept or ignored."""
    # A wait reads the same reports many times a second.
    is_small_and_frozen = len(text) < 2000 and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
    read: Any = _loads_again if is_small_and_frozen else _loads
    return typing.cast(T, read(kind, text))


def _loads(kind: type[T], text: str) -> T:
    try:
        return typing.cast(T, _convert(kind, json.loads(text), kind.__name__.lower()))
    except RecursionError:
        raise ValueError("nested too deeply") from None


@functools.lru_cache(maxsize=2048)
def _loads_again(kind: Any, text: str) -> Any:
    return _loads(kind, text)


def _set_fields(value: Any) -> dict[str, object]:
    fields = {
        name: field
        for name, default in _defaults(value.__class__)
        if (field := getattr(value, name)) != default
    }
    if unknown := fields.pop("unknown", None):
        fields |= unknown.fields
    return fields


@functools.cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [
        (
            field.name,
            field.default if field.default_factory is dataclasses.MISSING else field.default_factory(),
        )
        for field in dataclasses.fields(kind)
    ]


@functools.cache
def _shape(kind: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any] | None]:
    """Its origin, its arguments and, of a dataclass, its fields."""
    fields = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) else None
    return typing.get_origin(kind), typing.get_args(kind), fields


def _convert(kind: Any, value: Any, where: str) -> Any:
    if kind in (int, float) and type(value) in (int, float) and not abs(value) < 2**63:  # NaN too
        raise ValueError(f"'{where}' is out of range")
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    origin, args, fields = _shape(kind)
    if origin in (types.UnionType, typing.Union):  # only `X | None` is used
        return None if value is None else _convert(args[0], value, where)
    if origin is Literal and value in args:
        return value
    if origin is list and isinstance(value, list):
        return [_convert(args[0], item, where) for item in value]
    if origin is dict and isinstance(value, dict):
        return {name: _convert(args[1], item, where) for name, item in value.items()}
    if fields is not None and isinstance(value, dict):
        known = fields.keys() - {"unknown"}
        given = {name: _convert(fields[name], item, name) for name, item in value.items() if name in known}
        if "unknown" in fields and len(given) < len(value):
            given["unknown"] = Unknown({name: item for name, item in value.items() if name not in known})
        try:
            return kind(**given)
        except TypeError:
            raise ValueError(f"'{where}' lacks a field") from None
    raise ValueError(f"'{where}' has an unexpected value")
