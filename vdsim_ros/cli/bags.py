"""`vdsim info`, `vdsim replay` and `vdsim report`."""
