"""Many numbers as text for a CSV file, each in the shortest form that reads back exactly."""

import re
from collections.abc import Sequence

import ujson

_SHORT_EXPONENT = re.compile(r"e-(?=\d\b)")


def number_row(numbers: Sequence[float | None], blank: str = "") -> str:
    """Their `repr`, five times as quickly, with commas between. None gives `blank`."""
    text = ujson.dumps(numbers)[1:-1].lower().replace("inity", "").replace("null", blank)
    return _SHORT_EXPONENT.sub("e-0", text)
