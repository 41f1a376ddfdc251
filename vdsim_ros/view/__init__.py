"""A run as a web page: the report of a bag, and the live page."""

from vdsim_ros.view.page import write_report

__all__ = ["write_report"]
