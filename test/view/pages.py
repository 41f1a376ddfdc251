"""Ways to read a page, and the bag behind it."""

import time

from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recorded_run import value_of

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PIXELS = "canvas => canvas.toDataURL()"


def chart(page, title):
    return page.locator("#charts figure", has=page.locator("b", has_text=title)).first


def legend(page, title):
    """What each line of a chart reads at the cursor."""
    items = chart(page, title).locator(".legend button").all()
    texts = (item.locator("span").all_text_contents() for item in items)
    return {label.strip(): value for label, value in texts}


def clock(page):
    return float(page.locator("#clock").inner_text().split()[0])


def pose(page):
    words = page.locator("#pose").inner_text().split()
    return {key: float(words[words.index(key) + 1]) for key in ("x", "y", "yaw", "speed")}


def is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


def overflowing(page):
    """The text of each card that scrolls sideways, and of all in a card that passes its edge."""
    return page.evaluate("""() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      return [...document.querySelectorAll("header, nav, section, figure, .scrolls, #side")].flatMap((card) => {
        const edge = Math.min(card.getBoundingClientRect().right, innerWidth) + 0.5;
        const past = [...card.querySelectorAll("td, th, button, select, .badge")].filter((item) => item.getBoundingClientRect().right > edge);
        return card.scrollWidth > card.clientWidth + 1 ? [card, ...past] : past;
      }).map((item) => item.textContent.trim().slice(0, 60));
    }""")


def until(page, expression):
    """The pages' policy forbids the `eval` that Playwright's own waiting needs."""
    deadline = time.monotonic() + 90
    while not page.evaluate(expression):
        assert time.monotonic() < deadline, expression
        page.wait_for_timeout(30)


def narrow(page, width):
    page.set_viewport_size({"width": width, "height": 667})
    until(page, f"document.documentElement.clientWidth === {width}")


def recorded(folder, topic):
    bag = Bag(folder)
    return [value_of(bag, c, data) for c, _, data in bag.messages() if c.name == topic]
