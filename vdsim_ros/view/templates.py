"""Fill a page's template. Styles and scripts go into the page, so that it needs no other file."""

import re
from pathlib import Path
from typing import Any

import jinja2

_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(m|s|ms|rad|W|J|%)(\W|$))|((?<=most)|(?<=least)) (?=-?\d)")


def render(name: str, content: dict[str, Any]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "web"),
        autoescape=True,
        trim_blocks=True,
    )
    templates.filters["keep_figures"] = keep_figures
    return templates.get_template(name).render(content)


def keep_figures(text: str) -> str:
    """Join each number to its unit, and each limit to its word, with a space that does not break."""
    return _BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text)
