"""The turret and ballistics computer of the video game Stormworks. Shots are simulated."""
