"""Tyre models: from slip and load to force."""
