"""A stack of nodes as processes: planning, starting, guarding and ending it."""
