"""Actuators: what happens to a command between the controller and the wheel."""
