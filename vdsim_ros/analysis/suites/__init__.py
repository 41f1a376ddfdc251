"""Many cases to one result, and the proof that a gate can fail."""
