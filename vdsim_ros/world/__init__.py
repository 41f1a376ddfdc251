"""What the vehicles drive on and among."""
