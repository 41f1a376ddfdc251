"""Fit an actuator, or a vehicle's lateral response, to a log."""
