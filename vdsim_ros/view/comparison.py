"""What a report says of a second run, B, that is laid over its own, A."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_WORLD = ("map", "track", "cones", "discs", "patches", "terrain", "slippery")
_LONGEST_VALUE = 100
_Difference = tuple[str, str, str]  # a dotted key, and its value in each run


def compare_runs(first: dict[str, Any], second: dict[str, Any], *bags: Path) -> dict[str, Any]:
    """`twins` has B's verdict, or None, for each of A's checks, and `unpaired` the rest of B's.

    `caveats` name what of B cannot be shown, and `differences` the settings that differ.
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
    elif (
        second.get("run") and drawings[0]["scenery"].get("paths") != drawings[1]["scenery"]["paths"]
    ):
        caveats.append("Run B had other reference paths. The map shows those of run A.")
    return {
        "names": _told_apart(bags),
        "twins": twins,
        "unpaired": unpaired,
        "caveats": caveats,
        "differences": _differences_of(first, second),
    }


def _differences_of(first: dict[str, Any], second: dict[str, Any]) -> list[_Difference] | None:
    """None unless both are runs of ours."""
    if not (first.get("run") and second.get("run")):
        return None
    runs = [{"version": run["run"]["version"], **run["settings"]} for run in (first, second)]
    return list(_differences("", *runs))


def _differences(key: str, ours: Any, theirs: Any) -> Iterator[_Difference]:
    """A group that only one run has counts as one setting."""
    if (
        isinstance(ours, list)
        and isinstance(theirs, list)
        and any(isinstance(item, dict) for item in ours + theirs)
    ):
        ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in ours | theirs:
            yield from _differences(f"{key}.{name}".lstrip("."), ours.get(name), theirs.get(name))
    elif ours != theirs:
        yield key, _brief(ours), _brief(theirs)


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item not in (None, {}, [])}
    text = "none" if value is None else json.dumps(value, ensure_ascii=False).replace('"', "")
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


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
