"""What the live page says beside its map: checks, vehicles, links and laps."""

from typing import Any

from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core.geometry import STANDING
from vdsim_ros.core.values import ERROR, OK, SECOND
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.view.readers import RunReader
from vdsim_ros.view.templates import keep_figures

_STEERING = "no lateral command"  # which is no reason to stand
_ARM_ADVICE = "call the arm service to arm"
_DRIVING = ("speed", "accel", "force", "throttle", "brake")
_FRESH_S = 1.0  # a vehicle's commands are read only while it is the chosen one


def check_rows(reader: RunReader, final: list[Verdict] | None) -> list[dict[str, Any]]:
    """The run's `final` verdicts, or until there are any, the checks as they stand."""
    if final is not None:
        rows = reader.describe(final)
    else:
        pairs = zip(reader.monitor.checks, (t.describe() for t in reader.traces), strict=True)
        rows = [
            row
            for check, row in pairs
            if not reader.monitor.is_routine(check) or not (row["passed"] or row["value"] is None)
        ]
        for row in rows:
            if row["value"] is None:
                row |= {"worst": None, "message": _awaited(row)}
    return [row | {"message": keep_figures(row["message"])} for row in rows]


def vehicle_rows(setup: Setup, reader: RunReader) -> list[dict[str, Any]]:
    return [
        {"name": name, "speed": f"{round(speed, 1) + 0.0:.1f}"}
        | {"why": keep_figures(_why_standing(setup, reader, name)) if is_standing else ""}
        for name, vehicle in reader.vehicles.items()
        if vehicle.recent
        for speed, yaw_rate in [(vehicle.recent[-1].speed, vehicle.recent[-1].yaw_rate)]
        for is_standing in [max(abs(speed), abs(yaw_rate)) < STANDING]
    ]


def link_rows(setup: Setup, reader: RunReader) -> list[dict[str, Any]]:
    rows = []
    for name, entry in setup.scenario.vehicles.items():
        if entry.hardware:
            link, status = reader.vehicles[name].link, reader.statuses.get(f"{name}/bridge")
            armed, text = bool(link.get("armed")), status.message if status else "not heard yet"
            if armed:
                trip, loss = 1e3 * link.get("round_trip_s", 0), 100 * link.get("loss", 0)
                warning = f"; {text}" if text.startswith("armed, but") else ""
                text = f"round trip {trip:.1f} ms, {loss:.1f} % lost{warning}"
            failed = bool(link.get("fault")) or bool(status and status.level == ERROR)
            state = "armed" if armed else "failed" if failed else "disarmed"
            if not setup.as_nodes:
                text = text.replace(
                    _ARM_ADVICE, "it stays disarmed, as `vdsim run` cannot arm it again"
                )
            text = keep_figures(f"{entry.hardware.port}: {text.removeprefix('disarmed: ')}")
            rows.append({"name": name, "state": state, "text": text})
    return rows


def _awaited(row: dict[str, Any]) -> str:
    limits = (("at least", row["min"]), ("at most", row["max"]))
    rule = " and ".join(f"{words} {limit:g}" for words, limit in limits if limit is not None)
    said = row["message"] if row["message"].startswith("finished") else "no value yet"
    opens = f", from {row['after']:g} s" if row["after"] else ""
    return f"{said} ({rule}{opens})" if rule else said + opens


def _why_standing(setup: Setup, reader: RunReader, name: str) -> str:
    vehicle, status = reader.vehicles[name], reader.statuses.get(f"{name}/commands")
    reasons = [reader.touching.get(name, "")]
    if setup.vehicles[name].entry.model.drive == "none" and not setup.vehicles[name].detailed:
        reasons.append("nothing drives its wheels")
    if status and status.level != OK:
        reasons += [note for note in status.message.split("; ") if not note.startswith(_STEERING)]
    for key, formation in setup.scenario.formations.items():
        planner = reader.statuses.get(f"formations/{key}/formation")
        if name in formation.members and reader.progress.get(key, {}).get("arrived"):
            reasons.append(f"the formation {key}: arrived")
        elif planner and name in formation.members and not planner.message.startswith("under way"):
            reasons.append(f"the formation {key}: {planner.message}")
    reasons += [
        f"fault: {label}" for label in sorted(reader.faults) if label.startswith(f"{name} ")
    ]
    is_fresh = reader.now / SECOND - vehicle.commanded_at < _FRESH_S
    given = [
        f"{key} {round(value, 4) + 0.0:.3g}"
        for key, value in vehicle.commanded.items()
        if key in _DRIVING
    ]
    if not any(reasons) and is_fresh and given:
        reasons.append(f"commanded {', '.join(given)}")
    return "; ".join(filter(None, reasons))
