# A car for ros2_control. Put hardware.xml in your URDF, and give controller_manager controllers.yaml.
# Start robot_state_publisher with that URDF, since controller_manager reads it from there. The
# steering controller keeps its transform on a topic of its own, so remap that:
#   ros2 run controller_manager spawner joint_state_broadcaster
#   ros2 run controller_manager spawner ackermann_steering_controller \
#     --controller-ros-args "-r /ackermann_steering_controller/tf_odometry:=/tf"
# It then takes a TwistStamped, stamped in simulated time, on /ackermann_steering_controller/reference.
schema: scenario_v1
vehicles:
  ego:
    model: f1tenth
    interface:
      preset: ros2_control
      joints:
        front_left_steer: left_steering_joint
        front_right_steer: right_steering_joint
        rear_left_wheel: left_drive_joint
        rear_right_wheel: right_drive_joint
