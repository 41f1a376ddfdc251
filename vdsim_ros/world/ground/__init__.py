"""What the wheels roll on: a road, or terrain."""
