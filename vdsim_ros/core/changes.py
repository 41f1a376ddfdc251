"""The messages of `plant/changes`: settings that were changed, and vehicles that were moved."""

import json
from typing import Any, NamedTuple

from vdsim_ros.core.values import Text


class Change(NamedTuple):
    """It applies after the tick at `stamp`. A move is to an x, a y and a yaw.

    `keeps_totals` is false for a recorded move that also renewed the battery and the tyres.
    """

    stamp: int
    settings: dict[str, Any]
    moves: dict[str, tuple[float, float, float]]
    keeps_totals: bool = True

    def text(self) -> Text:
        moved = {"move": self.moves, "keeps_totals": self.keeps_totals} if self.moves else {}
        return Text(json.dumps({"stamp": self.stamp, "set": self.settings, **moved}))


def read_change(text: Text) -> Change | None:
    """None if it is damaged. Anyone can publish on that topic."""
    try:
        given = json.loads(text.data)
        poses = dict(given.get("move", {}))
        moves = {name: (float(x), float(y), float(yaw)) for name, (x, y, yaw) in poses.items()}
        return Change(int(given["stamp"]), dict(given["set"]), moves, "keeps_totals" in given)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
