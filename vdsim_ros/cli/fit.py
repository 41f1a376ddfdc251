"""`vdsim fit`."""
