"""Ways to read a page, and the bag behind it."""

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


def recorded(folder, topic):
    bag = Bag(folder)
    return [value_of(bag, c, data) for c, _, data in bag.messages() if c.name == topic]
