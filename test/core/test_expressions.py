"""Expressions agree with Python's own arithmetic, and can reach nothing but their signals."""

import math
import os
import random

import pytest

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.expressions import MAX_DEPTH, MAX_LENGTH, is_true, parse

ROUNDS = int(os.environ.get("VDSIM_FUZZ_ROUNDS", "3000"))
VALUES = {"a": 2.5, "b": -3.0, "zero": 0.0, "missing": math.nan}
PIECES = [
    *VALUES,
    *"+-*/()<>=!,.[]'\"#\\:{}@%~ \n\0é",
    "and",
    "or",
    "not",
    "abs",
    "min",
    "1e999",
    "0",
]
PIECES += ["__import__", "lambda", "if", "for", "in", "**", "1j", "f'", "9" * 400, "None", ":="]


class Scope:
    functions = ()

    def name(self, dotted):
        if dotted not in VALUES:
            raise SettingError("", "is unknown")
        return lambda: VALUES[dotted]


def value_of(text):
    return parse(text, Scope()).value()


def number(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "zero", "2", "0.125", "1e3"])
    left, right = number(rng, depth - 1), number(rng, rng.randrange(depth))
    forms = ["{} + {}", "{} - {}", "({}) * {}", "{} / ({})", "min({}, {})", "max({}, {})"]
    return rng.choice([*forms, "-({})", "abs({})"]).format(left, right)


def condition(rng, depth):
    if not depth:
        signs = rng.choices(["<", "<=", ">", ">=", "==", "!="], k=rng.randint(1, 2))
        return number(rng, 1) + "".join(f" {sign} {number(rng, 1)}" for sign in signs)
    forms = ["{} and {}", "{} or {}", "not {}", "({}) and ({})"]
    return rng.choice(forms).format(condition(rng, depth - 1), condition(rng, depth - 1))


@pytest.mark.parametrize("make", [number, condition])
def test_a_random_expression_has_the_value_that_python_gives_it(make):
    rng, compared = random.Random(1), 0
    for _ in range(ROUNDS // 3):
        text = make(rng, rng.randrange(3))
        try:
            expected = eval(text, {}, VALUES)
        except ZeroDivisionError:
            continue
        assert value_of(text) == expected, text
        assert parse(text, Scope()).is_condition == (make is condition)
        compared += 1
    assert compared > ROUNDS // 4


def test_any_text_gives_a_number_or_a_clear_refusal():
    rng, taken = random.Random(2), 0
    for _ in range(ROUNDS):
        text = list(condition(rng, rng.randrange(2))) if rng.random() < 0.5 else []
        for _ in range(rng.randint(1, 3 if text else 9)):
            text.insert(rng.randint(0, len(text)), rng.choice(PIECES))
        try:
            assert type(value_of("".join(text))) is float
            taken += 1
        except SettingError:
            pass
    assert 0 < taken < ROUNDS / 2


@pytest.mark.parametrize(
    "text",
    [
        "missing < 1",
        "not missing < 1",
        "missing != 1",
        "not missing",
        "a / zero > 0",
        "max(a, missing)",
    ],
)
def test_what_rests_on_an_unknown_value_is_never_true(text):
    assert not is_true(value_of(text))


def test_a_known_part_can_settle_a_condition():
    assert (value_of("missing < 1 or a > 1"), value_of("missing < 1 and a < 1")) == (1, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__import__('os').system('true')", "cannot use"),
        ("open('f')", "no function"),
        ("a.__class__", "unknown"),
        ("[a for a in b]", "cannot use"),
        ("2 ** 2 ** 99", "cannot use"),
        ("a < 1 # and b < 1", "comment"),
        ("a = 1", "not an expression"),
        ("-" * (MAX_DEPTH + 1) + "a", "deep"),
        ("(" * 240 + "a" + ")" * 240, "not an expression"),
        ("a+" * MAX_LENGTH + "a", "at most 500 characters"),
    ],
)
def test_anything_else_is_refused(text, words):
    with pytest.raises(SettingError, match=words):
        value_of(text)
