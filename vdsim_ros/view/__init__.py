"""A run as a web page: the report of a bag, and the live page."""

from typing import Any

__all__ = ["write_report"]


def __getattr__(name: str) -> Any:
    """The report is imported late, for it needs the libraries of bags and the live page does not."""
    if name != "write_report":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from vdsim_ros.view.page import write_report

    return write_report
