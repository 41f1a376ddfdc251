# The topics and frames of f1tenth/f1tenth_gym_ros. The second vehicle that uses this is its opponent.
schema: interface_v1
topics:
  cmd/drive: drive
  cmd_vel: cmd_vel
  scan: scan
  odom: ego_racecar/odom
  other/odom: ego_racecar/opp_odom
  set_pose: initialpose
  robot_description: ego_robot_description
frame_prefix: ego_racecar/
frames:
  scan_link: laser
  front_left_steer_link: front_left_hinge
  front_right_steer_link: front_right_hinge
  front_left_wheel_link: front_left_wheel
  front_right_wheel_link: front_right_wheel
  rear_left_wheel_link: back_left_wheel
  rear_right_wheel_link: back_right_wheel
odom_frame: false
twist_type: plain
timeout_s: 1e7 # its commands never time out
lidar_miss: range_max
lidar: {beams: 1080, fov: 4.7, range_max: 30, rate_hz: 40, noise_std: 0.01, x: 0.275}
second:
  topics:
    cmd/drive: opp_drive
    scan: opp_scan
    odom: opp_racecar/odom
    other/odom: opp_racecar/opp_odom
    set_pose_stamped: goal_pose
    robot_description: opp_robot_description
  frame_prefix: opp_racecar/
