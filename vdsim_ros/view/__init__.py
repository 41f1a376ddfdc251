"""A bag as one self-contained HTML page."""

from vdsim_ros.view.page import write_report

__all__ = ["write_report"]
