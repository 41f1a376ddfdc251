"""The language of conditions and signals. A text is parsed into small functions, and never executed.

A condition is 1 or 0. Whatever rests on a value that is not known is NaN, which is neither true nor
false, so that `not` cannot turn a missing value into a pass.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from vdsim_ros.core.errors import SettingError, suggest

MAX_LENGTH, MAX_DEPTH = 500, 40
Getter = Callable[[], float]
_TRUTHS = {"true": 1.0, "false": 0.0}
_PLAIN_FUNCTIONS = ("abs", "min", "max")
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else math.nan,
}
_COMPARISONS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Scope(Protocol):
    """What the names in an expression stand for. Each method raises SettingError for one it lacks."""

    functions: Sequence[str]

    def name(self, dotted: str) -> Getter:
        """Such as `ego.speed`."""

    def call(self, function: str, arguments: Sequence[str], field: Sequence[str | int]) -> Getter:
        """One of `functions`, of names or texts. `field` is what follows it, as in `.data[0]`."""


class Expression(NamedTuple):
    value: Getter
    is_condition: bool


def parse(text: str, scope: Scope) -> Expression:
    """Raises SettingError, with no key."""
    if len(text) > MAX_LENGTH:
        raise SettingError("", f"must have at most {MAX_LENGTH} characters", len(text))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            tree = ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise SettingError("", "is not an expression, such as `ego.speed < 0.1`", text) from None
    if "#" in text:
        raise SettingError("", "cannot hold a comment", text)
    negation = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
    return Expression(
        _build(tree, scope, 0), negation or isinstance(tree, ast.Compare | ast.BoolOp)
    )


def is_true(value: float) -> bool:
    return value > 0 or value < 0


def _build(node: ast.expr, scope: Scope, depth: int) -> Getter:
    if depth > MAX_DEPTH:
        raise SettingError("", f"must be at most {MAX_DEPTH} operations deep")

    def inner(*nodes: ast.expr) -> list[Getter]:
        return [_build(one, scope, depth + 1) for one in nodes]

    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
            return float(number).__float__
        case ast.Name(id=name) if name in _TRUTHS:
            return _TRUTHS[name].__float__
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
            (value,) = inner(node.operand)
            return (lambda: -value()) if isinstance(sign, ast.USub) else value
        case ast.UnaryOp(op=ast.Not()):
            return _compared(operator.eq, *inner(node.operand, ast.Constant(0)))
        case ast.BinOp(op=sign) if type(sign) in _ARITHMETIC:
            (left, right), apply = inner(node.left, node.right), _ARITHMETIC[type(sign)]
            return lambda: apply(left(), right())
        case ast.Compare(ops=signs) if all(type(sign) in _COMPARISONS for sign in signs):
            sides, tests = inner(node.left, *node.comparators), (type(sign) for sign in signs)
            pairs = list(map(_compared, map(_COMPARISONS.__getitem__, tests), sides, sides[1:]))
            return _joined(pairs, decides=False) if pairs[1:] else pairs[0]
        case ast.BoolOp():
            return _joined(inner(*node.values), decides=isinstance(node.op, ast.Or))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _PLAIN_FUNCTIONS:
            return _plain_call(name, inner(*node.args))
        case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call():
            return _signal(node, scope)
    raise _refusal(node)


def _compared(test: Callable[[float, float], bool], left: Getter, right: Getter) -> Getter:
    def value() -> float:
        a, b = left(), right()
        return math.nan if a != a or b != b else 1.0 if test(a, b) else 0.0

    return value


def _joined(parts: list[Getter], *, decides: bool) -> Getter:
    """One part that is true `decides` an `or`, and one that is false an `and`."""

    usual = float(not decides)

    def value() -> float:
        result = usual
        for part in parts:
            if (own := part()) != own:
                result = math.nan
            elif (own != 0) is decides:
                return 1.0 - usual
        return result

    return value


def _plain_call(name: str, arguments: list[Getter]) -> Getter:
    if (len(arguments) != 1) if name == "abs" else (len(arguments) < 2):
        raise SettingError("", f"`{name}` takes {'one value' if name == 'abs' else 'two or more'}")
    (first, *rest), beats = arguments, operator.lt if name == "min" else operator.gt

    def extreme() -> float:
        best = first()
        for argument in rest:
            own = argument()
            best = own if own != own or beats(own, best) else best
        return best

    return (lambda: abs(first())) if name == "abs" else extreme


def _signal(node: ast.expr, scope: Scope) -> Getter:
    whole = node
    field: list[Any] = []
    while True:
        match node:
            case ast.Attribute(attr=key) | ast.Subscript(slice=ast.Constant(value=int() as key)):
                node, field = node.value, [key, *field]
            case ast.Name(id=name):
                return scope.name(name + "".join(map(_spelt, field)))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if name not in scope.functions:
                    hint = suggest(name, [*_PLAIN_FUNCTIONS, *scope.functions])
                    raise SettingError("", f"has no function '{name}' here; {hint}")
                return scope.call(name, list(map(_word, node.args)), field)
            case _:
                raise _refusal(whole)


def _spelt(key: str | int) -> str:
    return f".{key}" if isinstance(key, str) else f"[{key}]"


def _word(node: ast.expr) -> str:
    match node:
        case ast.Name(id=word) | ast.Constant(value=str() as word):
            return word
    raise _refusal(node)


def _refusal(node: ast.expr) -> SettingError:
    allowed = "numbers, signals, + - * /, comparisons, `and`, `or`, `not` and functions"
    place = f"what begins at character {node.col_offset + 1}"
    return SettingError("", f"cannot use {place}; an expression has only {allowed}")
