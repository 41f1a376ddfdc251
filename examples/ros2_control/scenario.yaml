# A car for ros2_control. Put hardware.xml in your URDF, and give controller_manager controllers.yaml.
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
