"""Tracks and lines: their files, the place along them, and laps."""
