"""`vdsim sweep`."""
