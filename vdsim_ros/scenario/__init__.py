"""A scenario's settings, and how they are loaded and made ready to run."""
