"""The parts of a scenario, and the runner that steps them in one process."""
