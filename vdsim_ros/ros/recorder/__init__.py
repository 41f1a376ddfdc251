"""The recorder as a node."""
