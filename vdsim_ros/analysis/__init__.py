"""Whole runs, and what is made from them: reports, fits and sweeps."""
