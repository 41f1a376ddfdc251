"""Formations: a virtual leader, slots around it, and potential fields."""
