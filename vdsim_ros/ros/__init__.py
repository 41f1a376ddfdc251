"""ROS 2 nodes, and the list of them that a scenario needs. Only this package imports rclpy."""
