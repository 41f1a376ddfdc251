"""Rosbag2 folders: writing and reading."""
