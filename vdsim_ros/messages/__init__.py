"""The one mapping between values and ROS messages, for the classes of rclpy and of rosbags."""
