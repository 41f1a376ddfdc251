"""Declare each setting once; load, check, merge and list settings from that declaration.

A group of settings is a mutable attrs class whose fields come from `setting` and `group`. A rule
that spans fields goes in a `check(self)` method that raises SettingError with the field's name.
A group with a field `enabled` is switched on by being mentioned, unless it says otherwise.
One with a static method `long_form(given)` may also be given in a short form, which that spells out.
Its `ADVICE`, if any, maps tuples of keys that people try to what they should write instead.
"""

import copy
import functools
import math
import numbers
import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

import attr

from vdsim_ros.core.errors import SettingError, suggest, under_key

T = TypeVar("T")
REQUIRED: Any = attr.NOTHING
LARGEST = 1e12
SMALLEST = 1e-12  # of a setting that must be above zero, for something divides by it
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SCALARS = {float, int, bool, str, type(None)}
_NAME = re.compile(r"[A-Za-z](_?[A-Za-z0-9])*")
Rule = tuple[str, str]
"""Dotted keys with spaces between them, each perhaps with a `*`, and why they have no effect."""


class Spec(NamedTuple):
    """Unit, description and range. In a list or a mapping, the range holds for each item."""

    unit: str
    doc: str
    low: float | None = None
    above: float | None = None
    high: float | None = None

    def bounds(self) -> str:
        """The range in words, or nothing if there is none."""
        limits = (("at least", self.low), ("above", self.above), ("at most", self.high))
        return " and ".join(f"{words} {limit:.10g}" for words, limit in limits if limit is not None)


def setting(
    default: Any,
    unit: str,
    doc: str,
    *,
    low: float | None = None,
    above: float | None = None,
    high: float | None = None,
) -> Any:
    """Declare one setting. A list or dict default is copied for each instance."""
    metadata = {"spec": Spec(unit, doc, low, above, high)}
    if isinstance(default, list | dict):
        return attr.field(factory=lambda: copy.deepcopy(default), metadata=metadata)
    return attr.field(default=default, metadata=metadata)


def group(factory: Callable[[], Any], doc: str) -> Any:
    """Declare a nested group that is always present."""
    return attr.field(factory=factory, metadata={"spec": Spec("", doc)})


def load(cls: type[T], data: object) -> T:
    """A new, checked `cls` from a mapping, from an instance, or from None for the defaults."""
    if isinstance(data, cls):
        data = dump(data)
    if long_form := getattr(cls, "long_form", None):
        data = long_form(data)
    fields, required = _fields_of(typing.cast(Any, cls))
    values: dict[str, Any] = {"enabled": True} if "enabled" in fields and data is not None else {}
    if data is None:
        data = {}
    if not isinstance(data, Mapping):
        raise SettingError("", "must be a mapping of keys to values", data)
    for key, value in data.items():
        if key not in fields:
            advice = (text for keys, text in getattr(cls, "ADVICE", {}).items() if key in keys)
            raise SettingError(str(key), f"unknown key; {next(advice, suggest(key, fields))}")
        try:
            values[key] = fields[key](value)
        except SettingError:
            with under_key(key):
                raise
    for key in required:
        if key not in values:
            raise SettingError(key, "is required")
    loaded = cls(**values)
    if hasattr(loaded, "check"):
        loaded.check()
    return loaded


@functools.cache
def _fields_of(cls: Any) -> tuple[dict[str, Callable[[Any], Any]], list[str]]:
    """The function that checks and converts each field's value, and the fields that are required."""
    fields = attr.fields(cls)
    readers = {field.name: _reader(field.type, field.metadata["spec"]) for field in fields}
    return readers, [field.name for field in fields if field.default is REQUIRED]


def dump(value: Any) -> Any:
    """Settings as plain mappings, lists and scalars, which `load` reads back."""
    if type(value) in _SCALARS:
        return value
    if attr.has(type(value)):
        return {field.name: dump(getattr(value, field.name)) for field in attr.fields(type(value))}
    if isinstance(value, dict):
        return {key: dump(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [dump(item) for item in value]
    return value


def merge(base: Any, over: Any) -> Any:
    """`over` laid on `base`: mappings merge key by key, and anything else replaces."""
    if not (isinstance(base, Mapping) and isinstance(over, Mapping)):
        return over
    return {**base, **{key: merge(base.get(key), value) for key, value in over.items()}}


def first_key(data: Any, dotted: str) -> tuple[str, str]:
    """The key of `data` with which a dotted one begins, and the rest. The last may hold dots itself."""
    key, _, rest = dotted.partition(".")
    return (dotted, "") if isinstance(data, Mapping) and dotted in data else (key, rest)


def assign(data: Any, dotted: str, value: Any) -> Any:
    """A copy of plain `data` with one dotted key set. A number picks an item of a list."""
    key, rest = first_key(data, dotted)
    with under_key(key):
        if isinstance(data, list):
            if not (key.isdecimal() and int(key) < len(data)):
                raise SettingError("", f"must be a position in a list of {len(data)}, from 0")
            items = list(data)
            items[int(key)] = assign(items[int(key)], rest, value) if rest else value
            return items
        if data is not None and not isinstance(data, Mapping):
            raise SettingError("", "cannot be set inside a single value", data)
        data = data or {}
        return {**data, key: assign(data.get(key), rest, value) if rest else value}


def leaves(settings: Any, prefix: str = "") -> Iterator[tuple[str, Any, Spec]]:
    """Dotted key, value and declaration of every setting that is not itself a group."""
    for field in attr.fields(type(settings)):
        value = getattr(settings, field.name)
        if attr.has(type(value)):
            yield from leaves(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, value, field.metadata["spec"]


def spec_at(settings: Any, dotted: str) -> Spec:
    """The declaration of the setting at a dotted key, or of the list or mapping that takes it."""
    spec = Spec("", "")
    for key in dotted.split("."):
        if attr.has(type(settings)):
            spec, settings = (
                attr.fields_dict(type(settings))[key].metadata["spec"],
                getattr(settings, key),
            )
        elif isinstance(settings, list):
            settings = settings[int(key)]
        else:
            settings = (settings or {}).get(key)
    return spec


def check_name(name: str) -> None:
    """Refuse a name that cannot be part of a ROS topic."""
    if len(name) > 60 or not _NAME.fullmatch(name):
        raise SettingError(
            name,
            "a name must start with a letter and have up to 60 letters, digits and single "
            "underscores between them",
        )


def _reader(kind: Any, spec: Spec) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return lambda value: value
    if origin in (types.UnionType, typing.Union):  # only ever `X | None`
        inner = _reader(arguments[0], spec)
        return lambda value: None if value is None else inner(value)
    if attr.has(kind):
        return functools.partial(load, kind)
    if origin is Literal:
        return functools.partial(_choice, arguments)
    if origin in (list, dict):
        return functools.partial(
            _list if origin is list else _mapping, _reader(arguments[-1], spec)
        )
    return {bool: _truth, str: _text}.get(kind) or functools.partial(_number, kind, spec)


def _choice(choices: tuple[str, ...], value: Any) -> str:
    if not isinstance(value, str) or value not in choices:
        raise SettingError("", f"must be one of {', '.join(choices)}", value)
    return value


def _truth(value: Any) -> bool:
    if str(value).lower() not in _TRUTH:
        raise SettingError("", "must be true or false", value)
    return _TRUTH[str(value).lower()]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise SettingError("", "must be text", value)
    return value


def _list(read: Callable[[Any], Any], value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__len__"):
        raise SettingError("", "must be a list", value)
    items = []
    for index, item in enumerate(value):
        with under_key(str(index)):
            items.append(read(item))
    return items


def _mapping(read: Callable[[Any], Any], value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise SettingError("", "must be a mapping of names to values", value)
    items = {}
    for name, item in (value or {}).items():
        with under_key(str(name)):
            items[str(name)] = read(item)
    return items


def _number(kind: type, spec: Spec, value: Any) -> float | int:
    try:
        if isinstance(value, bool) or not isinstance(value, (float, int, str, numbers.Real)):
            raise ValueError
        number = float(value)
    except (ValueError, OverflowError):
        raise SettingError("", "must be a number", value) from None
    if not math.isfinite(number):
        raise SettingError("", "must be a finite number", value)
    if (
        (spec.low is not None and number < spec.low)
        or (spec.above is not None and number <= spec.above)
        or (spec.high is not None and number > spec.high)
    ):
        raise SettingError("", f"must be {spec.bounds()} {spec.unit}".rstrip(), value)
    if spec.high is None and abs(number) > LARGEST:
        raise SettingError("", f"must be no larger than {LARGEST:g}", value)
    if spec.above == 0 and number < SMALLEST:
        raise SettingError("", f"must be at least {SMALLEST:g} {spec.unit}".rstrip(), value)
    if kind is float:
        return number
    if not number.is_integer():
        raise SettingError("", "must be a whole number", value)
    return int(value) if isinstance(value, numbers.Integral) else int(number)
