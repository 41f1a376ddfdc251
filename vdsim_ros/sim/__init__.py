"""The simulation: scenarios, the plant, sessions, faults and checks, without ROS."""
