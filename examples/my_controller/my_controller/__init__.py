"""An example of a user's own ROS 2 package, which tests its controller against vdsim_ros."""
