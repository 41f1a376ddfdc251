controller_manager:
  ros__parameters:
    use_sim_time: true
    update_rate: 100
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    ackermann_steering_controller: {type: ackermann_steering_controller/AckermannSteeringController}
ackermann_steering_controller:
  ros__parameters:
    steering_joints_names: [right_steering_joint, left_steering_joint]
    traction_joints_names: [right_drive_joint, left_drive_joint]
    wheelbase: 0.3302
    traction_track_width: 0.26
    traction_wheels_radius: 0.052
    enable_odom_tf: true
    reference_timeout: 10.0 # s, since the scenario sends each reference once
