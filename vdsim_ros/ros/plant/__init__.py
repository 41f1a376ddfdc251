"""The `plant` node: its start-up, its two ways of keeping time, and its services."""
