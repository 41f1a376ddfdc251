"""The live page of one run. Its host gives it the `wanted` topics, and calls `poll` often."""

import functools
import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vdsim_ros.checks.results import read_verdicts
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core import topics
from vdsim_ros.core.errors import InputError, install_advice
from vdsim_ros.core.settings import dump
from vdsim_ros.core.values import SECOND
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.view.live import tables
from vdsim_ros.view.live.address import parse_address
from vdsim_ros.view.live.afterwards import RELOAD_S, leave_behind
from vdsim_ros.view.live.controls import RunControls
from vdsim_ros.view.live.requests import Requests
from vdsim_ros.view.live.rolling import KEPT_S, Marks, RollingCanvas
from vdsim_ros.view.readers import RunReader
from vdsim_ros.view.scenery import scenery
from vdsim_ros.view.templates import render

if TYPE_CHECKING:
    from vdsim_ros.view.live.server import Tab

_FRAME_S, _SEEN_S, _CHART_S, _TABLE_S = 0.015, 0.05, 0.1, 0.25
_ASLEEP_S = 3.0  # without asking for a frame, as in a hidden or frozen tab


class _Visitor:
    """What one tab watches, what it has had, and when each part of a frame is next due."""

    def __init__(self, subject: str) -> None:
        self.subject, self.refusal = subject, ""
        self.marks: Marks = {}
        self.awake, self.heard = True, time.monotonic()
        self._due: dict[float, float] = {}

    def is_due(self, period_s: float, moment: float) -> bool:
        if due := moment >= self._due.get(period_s, 0.0):
            self._due[period_s] = moment + period_s
        return due

    def hurry(self) -> None:
        self._due.clear()


class Viewer:
    """`wanted` is replaced by a new set whenever the pages need other topics.

    `prefix` starts the run's names on /diagnostics. The page's address is printed on standard error.
    `late_error` is a failure of the run that its verdicts do not tell of.
    """

    def __init__(
        self, setup: Setup, controls: RunControls, address: str, prefix: str = "", title: str = ""
    ) -> None:
        try:
            from vdsim_ros.view.live.server import Server
        except ModuleNotFoundError:
            advice = install_advice("tornado")
            raise InputError(f"the live page needs python3-tornado, or: {advice}") from None
        self._setup, self._controls, self._prefix = setup, controls, prefix
        self._visitors: dict[Tab, _Visitor] = {}
        self._first, self._passes = next(iter(setup.vehicles)), 0
        self.late_error, self._visited = "", -math.inf
        self.restart()
        self.topics = self.reader.topics | {topics.VERDICTS.name: topics.VERDICTS}
        self._requests = Requests(setup, controls, lambda: self.reader)
        self._choose_topics()
        about = {"scenery": scenery(setup), "offers": self._requests.offers(), "kept": KEPT_S}
        page = render("live.html", {"title": title or Path(setup.source).stem, "about": about})
        where = parse_address(address)
        self._server = Server(where, page)
        print(f"The live page is at {self._server.url}", file=sys.stderr, flush=True)
        if not where.is_loopback:
            print(
                "warning: other computers can reach it, and it is not encrypted, so anyone who "
                "sees the address can act on the run",
                file=sys.stderr,
            )

    def restart(self) -> None:
        """Time has jumped back."""
        self._canvas = RollingCanvas()
        self.reader = RunReader(self._canvas, self._setup, self._prefix)
        self._final: list[Verdict] | None = None
        self._passes += 1
        for visitor in self._visitors.values():
            visitor.marks.clear()
            visitor.hurry()

    def take(self, topic: str, value: Any) -> None:
        if topic == topics.VERDICTS.name:
            self.reader.finish()
            self._final, _ = read_verdicts(value, self.late_error)
        elif topic in self.wanted:
            self.reader.take(topic, value)

    def poll(self) -> None:
        """Take the pages' requests, and send a frame to each that is ready for one."""
        while self._server.arrivals:
            self._visitors[self._server.arrivals.popleft()] = _Visitor(self._first)
            self._choose_topics()
        moment = time.monotonic()
        self._visited = moment if self._visitors else self._visited
        for tab, visitor in list(self._visitors.items()):
            closed = tab.closed
            while tab.requests:
                self._answer(tab, visitor, tab.requests.popleft())
            visitor.heard = moment if tab.ready else visitor.heard
            if visitor.awake != (moment < visitor.heard + _ASLEEP_S):
                visitor.awake = not visitor.awake
                self._choose_topics()
            if closed:
                self._requests.let_go(tab)
                del self._visitors[tab]
                self._choose_topics()
            elif tab.ready and visitor.is_due(_FRAME_S, moment):
                self._send_frame(tab, visitor, moment)
        self._requests.drive_on()

    def close(self) -> None:
        for tab, visitor in self._visitors.items():
            visitor.hurry()
            self._send_frame(tab, visitor, time.monotonic())
        kept = bool(self._visitors) and leave_behind(self._server, self._last_frame)
        self._server.close(back_soon=kept)

    @property
    def has_visitors(self) -> bool:
        """Whether a page is open, or was so lately that it may be loading again."""
        return time.monotonic() < self._visited + RELOAD_S

    def _last_frame(self) -> dict[str, Any]:
        """All that is kept of the run, for a page that has none of it."""
        canvas, marks = self._canvas, Marks()
        frame: dict[str, Any] = self._tables() | {
            "tracks": canvas.tracks_since(marks),
            "seen": canvas.seen_since(marks),
            "charts": [
                c for name in self._setup.vehicles for c in canvas.charts_since(marks, name)
            ],
            "states": canvas.states_since(marks),
        }
        frame["tables"]["over"] = True
        return frame | {"now": self.reader.now / SECOND, "pass": self._passes + 1}

    def _choose_topics(self) -> None:
        """Scans cost nothing unless a page is drawing, and a vehicle's details until it is watched."""
        watched = {visitor.subject for visitor in self._visitors.values()} or {self._first}
        unwatched = [own for name, own in self.reader.details.items() if name not in watched]
        unseen = set() if any(v.awake for v in self._visitors.values()) else self.reader.sensors
        self.wanted = set(self.topics).difference(unseen, *unwatched)

    def _answer(self, tab: "Tab", visitor: _Visitor, request: Any) -> None:
        action = request.get("do") if isinstance(request, dict) else None
        if action == "watch" and request.get("vehicle") in list(self._setup.vehicles):
            visitor.subject = request["vehicle"]
            self._choose_topics()
        elif action == "release":
            self._requests.let_go(tab)
        else:
            self._requests.take(tab, request, functools.partial(setattr, visitor, "refusal"))
        if action != "drive":
            visitor.hurry()

    def _send_frame(self, tab: "Tab", visitor: _Visitor, moment: float) -> None:
        canvas, marks = self._canvas, visitor.marks
        frame: dict[str, Any] = {"tracks": canvas.tracks_since(marks), "seen": [], "charts": []}
        if visitor.is_due(_SEEN_S, moment):
            frame["seen"] = canvas.seen_since(marks)
        if visitor.is_due(_CHART_S, moment) or self._controls.paused:
            frame["charts"] = canvas.charts_since(marks, visitor.subject)
        if visitor.is_due(_TABLE_S, moment):
            frame |= self._tables() | {"states": canvas.states_since(marks)}
        if visitor.refusal:
            frame["refusal"], visitor.refusal = visitor.refusal, ""
        if any(frame.values()):
            tab.ready = False
            tab.send(frame | {"now": self.reader.now / SECOND, "pass": self._passes})

    def _tables(self) -> dict[str, Any]:
        setup, reader, canvas, requests = self._setup, self.reader, self._canvas, self._requests
        extra = {fault.label(): dump(fault) for fault in requests.extra_faults()}
        return {
            "checks": tables.check_rows(reader, self._final),
            "tables": {
                "vehicles": tables.vehicle_rows(setup, reader),
                "links": tables.link_rows(setup, reader),
                "laps": list(canvas.laps),
                "events": list(canvas.events),
                "faults": [
                    {"label": label, "fault": extra.get(label)}
                    for label in sorted(reader.faults.union(extra))
                ],
                "changed": reader.changed,
                "paused": self._controls.paused,
                "pace": self._controls.pace,
                "wall": time.monotonic(),
                "lock": requests.lock(),
                "touched": requests.touched or reader.touched,
                "declined": reader.refusal,
                "over": False,
                "judged": self._final is not None,
            },
        }
