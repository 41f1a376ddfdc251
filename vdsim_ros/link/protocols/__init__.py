"""The languages that a link can speak."""
