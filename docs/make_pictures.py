"""Make the manual's pictures.

    python docs/make_pictures.py [NAME ...]

With no name, it makes all but one. Those of pages need Chromium and playwright. The one
exception needs a log that is not ours to distribute: benchmarks/fit_putnam_park.py draws it.
"""

import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "img"
VDSIM = [sys.executable, "-m", "vdsim_ros.cli"]


@contextlib.contextmanager
def _page(address: str) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1400, "height": 860})
        page.set_default_timeout(600_000)
        page.goto(address)
        page.locator("body:not([aria-busy])").wait_for()
        yield page


def report_convoy() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "convoy.html")
        subprocess.run([*VDSIM, "run", "convoy", "--report", report], check=True)
        with _page(report.as_uri()) as page:
            page.locator("#checks button").first.click()
            page.evaluate("scrollTo(0, 0)")
            page.mouse.move(0, 0)
            page.screenshot(path=FOLDER / "report_convoy.png")


def live_f1tenth() -> None:
    words = [*VDSIM, "run", "f1tenth", "--view", "--set", "checks.0.laps=9"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run:
        address = next(found[0] for line in run.stderr if (found := re.search(r"http://\S+", line)))
        with _page(address) as page:
            page.locator("#trail").select_option("speed")
            page.locator("summary", has_text="Settings").click()
            page.wait_for_function("() => view.timeline.newest > 16", polling=100)
            page.screenshot(path=FOLDER / "live_f1tenth.png")
        run.terminate()


def _benchmark(*words: str) -> Any:
    return lambda: subprocess.run([sys.executable, *words], cwd=ROOT / "benchmarks", check=True)


MAKERS = {
    "report_convoy": report_convoy,
    "live_f1tenth": live_f1tenth,
    "formation": _benchmark("formation_plots.py"),
    "validation": _benchmark("-m", "validation"),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or MAKERS:
        MAKERS[name]()
