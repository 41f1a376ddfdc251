"""What can be hit or seen: shapes and walls, their contact points, the sweep of a tick, and rays."""
