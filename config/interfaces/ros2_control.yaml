# The default topics of JointStateTopicSystem, from ros-controls/topic_based_hardware_interfaces.
# Its robot_state_publisher and its steering controller publish the transforms.
schema: interface_v1
topics:
  cmd/joints: robot_joint_commands
  joint_states: robot_joint_states
frame_prefix: ""
odom_to_base: false
joint_transforms: false
