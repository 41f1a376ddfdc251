# What nav2_bringup's default parameters expect of a robot.
schema: interface_v1
topics:
  cmd_vel: cmd_vel
  scan: scan
  wheel/odom: odom
  imu: imu
  gnss/fix: gps/fix
  joint_states: joint_states
  robot_description: robot_description
frame_prefix: ""
frames: {scan_link: base_scan}
footprint: true
twist_type: distro
lidar: {beams: 720, fov: 6.2745, range_max: 25, rate_hz: 10, noise_std: 0.01}
