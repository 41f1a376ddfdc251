import contextlib
import os
import shutil

import pytest
from live_runs import LiveRun
from pages import LAPTOP


@pytest.fixture
def missing():
    """What to call when a browser is not there."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="module")
def playwright():
    if not os.environ.get("CI"):
        pytest.importorskip("playwright", reason="playwright is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    from playwright.sync_api import Error

    try:
        launched = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
    except Error as error:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"Chromium cannot be started: {error.message.splitlines()[0]}")
    with contextlib.closing(launched):
        yield launched


@pytest.fixture
def serve(tmp_path, domain):
    """Starts a command with --view, and waits for its address."""
    with contextlib.ExitStack() as started:
        yield lambda *words: started.enter_context(
            contextlib.closing(LiveRun(tmp_path, domain, *words))
        ).listening()


def _is_trouble(said):
    """At the end of a run, a live page knocks until its last frame is served."""
    return said.type == "error" and "ERR_CONNECTION_REFUSED" not in said.text


@pytest.fixture
def show(browser):
    """Opens a file or an address in a new tab. It must raise no error, and ask for nothing else."""
    pages, trouble = [], []

    def open_page(where, size=LAPTOP):
        is_file = not isinstance(where, str)
        page = browser.new_page(offline=is_file, **size)
        pages.append(page)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda said: _is_trouble(said) and trouble.append(said.text))
        page.on("request", lambda asked: asked.is_navigation_request() or trouble.append(asked.url))
        page.goto(where.as_uri() if is_file else where)
        page.locator("body:not([aria-busy])").wait_for()
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert trouble == []
