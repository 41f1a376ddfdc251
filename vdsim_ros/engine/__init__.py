"""The compiled kernel and the fleet of cars that it steps."""
