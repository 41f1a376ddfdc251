"""Sensors: the true state with lag, bias, noise, sampling, delay and outages."""
