<?xml version="1.0"?>
<package format="3">
  <name>my_controller</name>
  <version>0.0.1</version>
  <description>A controller that is tested against vdsim_ros</description>
  <maintainer email="vdsim_ros@example.org">The vdsim_ros project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>vdsim_ros</exec_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>python3-pytest</test_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
