"""The live page's frame rate, its cost to the plant, and its memory.

    python benchmarks/live_page.py speed [SECONDS [TICK_S]]
    python benchmarks/live_page.py memory [MINUTES]

`speed` runs ten cars with lidars under `run` and `up`: without the page, with it, and with one that
never takes a frame. It exits with 1 if the page draws under 30 frames a second, or if the plant's
real-time factor falls by over 1 %. `memory` keeps a page open, by default for half an hour, and exits
with 1 if its last third needs over 5 % more than its second. Both need Chromium and playwright.
"""

import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

from vdsim_ros.ros.domains import private_domain

_LEAST_FRAMES, _PACE_LOSS, _GROWTH = 30, 0.01, 1.05
_LAPTOP = {"width": 1366, "height": 768}


def race(cars: int, seconds: float, beams: int = 1080) -> dict[str, Any]:
    """Cars with lidars at 40 Hz lap the indoor circuit."""
    car = {
        "model": "f1tenth",
        "driver": {"track": True, "speed": 3},
        "lidars": {"scan": {"beams": beams, "fov": 4.7, "range_max": 30, "rate_hz": 40}},
    }
    world = {"map": "indoor_circuit", "track": "indoor_circuit", "contact": False, "solid": False}
    vehicles = {f"car{number}": car for number in range(cars)}
    return {"duration_s": seconds, "world": world, "vehicles": vehicles}


@contextlib.contextmanager
def started(command: str, scenario: dict[str, Any], *flags: str) -> Iterator[tuple[Any, str]]:
    """The process, whose output is its result, and its page's address if it has one."""
    with tempfile.TemporaryDirectory() as folder, private_domain() as domain:
        file, log = Path(folder, "race.yaml"), Path(folder, "log")
        file.write_text(json.dumps(scenario))
        words = [sys.executable, "-m", "vdsim_ros.cli", command, str(file), "--json", *flags]
        variables = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
        with (
            log.open("w") as errors,
            subprocess.Popen(
                words, stdout=subprocess.PIPE, stderr=errors, env=os.environ | variables
            ) as process,
        ):
            try:
                while flags and not re.search(r"http://\S+\n", log.read_text()):
                    if process.poll() is not None:
                        sys.exit(log.read_text())
                    time.sleep(0.1)
                yield process, "".join(re.findall(r"http://\S+", log.read_text()))
            finally:
                process.terminate()


def watch(browser: Any, address: str, seconds: float, *, stuck: bool) -> float:
    """Frames a second, each with new poses, over the middle of the run."""
    page = browser.new_page(viewport=_LAPTOP)
    page.goto(address)
    if stuck:
        page.locator("body:not([aria-busy])").wait_for(timeout=0)
        page.evaluate("page.socket.onmessage = null")
        return 0.0
    page.wait_for_function("() => view.timeline.newest > 2", timeout=0, polling=200)
    return page.evaluate(
        """async (until) => {
          const began = performance.now(), times = new Set(), drawn = view.drawn;
          view.drawn = () => { times.add(view.timeline.time); drawn(); };
          while (view.timeline.newest < until && page.open) await new Promise((go) => setTimeout(go, 200));
          return 1000 * times.size / (performance.now() - began);
        }""",
        seconds - 1,
    )


def speed(browser: Any, seconds: float = 30, tick_s: float = 0.01) -> bool:
    met, scenario = True, race(10, seconds) | {"control_dt": tick_s}
    for command, base in (("run", 1.0), ("up", 0.0)):
        for case in ("without the page", "with the page", "with a stuck page")[bool(base) :]:
            flags = ["--view"] * (case != "without the page")
            with started(command, scenario, *flags) as (process, address):
                frames = address and watch(browser, address, seconds, stuck="stuck" in case)
                pace = json.loads(process.communicate()[0])["real_time_factor"]
            for context in browser.contexts:
                context.close()
            base = base or pace
            met &= pace >= (1 - _PACE_LOSS) * base
            met &= case != "with the page" or frames >= _LEAST_FRAMES
            drawn = f", {frames:.1f} frames a second" if frames else ""
            print(f"{command} {case}: {pace:.4f} times real time{drawn}", flush=True)
    return met


def memory(browser: Any, minutes: float = 30) -> bool:
    samples = []
    scenario = race(1, 60 * minutes + 600, beams=270) | {"control_dt": 0.025}
    with started("run", scenario, "--view") as (process, address):
        page = browser.new_page(viewport={"width": 1000, "height": 600})
        page.goto(address)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        for number in range(1, 31):
            page.wait_for_timeout(2000 * minutes)
            tools.send("HeapProfiler.collectGarbage")
            metrics = {
                m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]
            }
            children = psutil.Process().children(recursive=True)
            renderers = [c for c in children if "--type=renderer" in " ".join(c.cmdline())]
            samples.append(
                {
                    "heap MB": metrics["JSHeapUsedSize"] / 1e6,
                    "nodes": metrics["Nodes"],
                    "renderer MB": max(child.memory_info().rss for child in renderers) / 1e6,
                    "server MB": psutil.Process(process.pid).memory_info().rss / 1e6,
                }
            )
            figures = ", ".join(f"{name} {value:.1f}" for name, value in samples[-1].items())
            where = page.evaluate("`${view.timeline.text()}, ${view.frames} frames`")
            print(f"{number * minutes / 30:g} min ({where}): {figures}", flush=True)
        met = page.evaluate("page.open")
    for name in samples[0]:
        second, last = (statistics.median(s[name] for s in samples[n : n + 10]) for n in (10, 20))
        print(f"{name}: {second:.1f} in the second third, and {last:.1f} in the last")
        met &= last <= _GROWTH * second
    return met


def main() -> int:
    mode, *length = sys.argv[1:] or ["speed"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        return int(not {"speed": speed, "memory": memory}[mode](browser, *map(float, length)))


if __name__ == "__main__":
    sys.exit(main())
