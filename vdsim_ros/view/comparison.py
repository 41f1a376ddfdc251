"""What a report says of a second run, B, that is laid over its own, A."""

from pathlib import Path
from typing import Any

_WORLD = ("map", "track", "cones", "discs", "patches", "terrain", "slippery")


def compare_runs(first: dict[str, Any], second: dict[str, Any], *bags: Path) -> dict[str, Any]:
    """`twins` has B's verdict, or None, for each of A's checks, and `unpaired` the rest of B's.

    `caveats` name what of B cannot be shown.
    """
    drawings = first["drawing"], second["drawing"]
    unpaired = list(second["drawing"]["checks"])
    twins = [_take_twin(check, unpaired) for check in first["drawing"]["checks"]]
    caveats = []
    ours, theirs = (
        {track["name"] for track in drawing["tracks"] if track["kind"] == "vehicle"}
        for drawing in drawings
    )
    if extra := sorted(theirs - ours):
        caveats.append(
            f"Run A has no vehicle named {' or '.join(extra)}, so that part of run B is in no chart."
        )
    world, other = ([drawing["scenery"].get(key) or None for key in _WORLD] for drawing in drawings)
    if second.get("run") and world != other:
        caveats.append("Run B had another world. The map shows that of run A.")
    return {"names": _told_apart(bags), "twins": twins, "unpaired": unpaired, "caveats": caveats}


def _take_twin(check: dict[str, Any], others: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Checks that share a name are paired in their order."""
    for index, other in enumerate(others):
        if (other["name"], other["type"]) == (check["name"], check["type"]):
            return others.pop(index)
    return None


def _told_apart(paths: tuple[Path, ...]) -> list[str]:
    """The shortest ends of the paths that differ."""
    parts = [path.resolve().parts for path in paths]
    counts = range(1, max(map(len, parts)) + 1)
    count = next((n for n in counts if len({own[-n:] for own in parts}) > 1), 1)
    return [str(Path(*own[-count:])) for own in parts]
