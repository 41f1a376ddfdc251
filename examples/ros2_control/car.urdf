<?xml version="1.0"?>
<!-- The F1TENTH car's steered and driven joints, and the hardware that joins them to the simulator. -->
<robot name="car">
  <link name="base_link"/>
  <link name="left_steering_link"/>
  <joint name="left_steering_joint" type="revolute">
    <parent link="base_link"/>
    <child link="left_steering_link"/>
    <origin xyz="0.3302 0.13 0.052"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" effort="10" velocity="10"/>
  </joint>
  <link name="left_drive_link"/>
  <joint name="left_drive_joint" type="continuous">
    <parent link="base_link"/>
    <child link="left_drive_link"/>
    <origin xyz="0 0.13 0.052"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="right_steering_link"/>
  <joint name="right_steering_joint" type="revolute">
    <parent link="base_link"/>
    <child link="right_steering_link"/>
    <origin xyz="0.3302 -0.13 0.052"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" effort="10" velocity="10"/>
  </joint>
  <link name="right_drive_link"/>
  <joint name="right_drive_joint" type="continuous">
    <parent link="base_link"/>
    <child link="right_drive_link"/>
    <origin xyz="0 -0.13 0.052"/>
    <axis xyz="0 1 0"/>
  </joint>
  <ros2_control name="vdsim" type="system">
    <hardware>
      <plugin>joint_state_topic_hardware_interface/JointStateTopicSystem</plugin>
      <param name="joint_commands_topic">/robot_joint_commands</param>
      <param name="joint_states_topic">/robot_joint_states</param>
      <!-- Otherwise it goes silent while command and state agree, and the car's commands time out. -->
      <param name="trigger_joint_command_threshold">-1</param>
    </hardware>
    <joint name="left_steering_joint">
      <command_interface name="position"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
    <joint name="right_steering_joint">
      <command_interface name="position"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
    <joint name="left_drive_joint">
      <command_interface name="velocity"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
    <joint name="right_drive_joint">
      <command_interface name="velocity"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
  </ros2_control>
</robot>
