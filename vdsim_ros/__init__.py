"""A hardware-in-the-loop vehicle simulator for ROS 2."""

__version__ = "0.1.0"
