# Each list is x, y, z; roll, pitch, yaw; their three linear and three angular rates; accelerations.
ekf_filter_node:
  ros__parameters:
    use_sim_time: true
    two_d_mode: true
    map_frame: map
    odom_frame: ego/odom
    base_link_frame: ego/base_link
    world_frame: ego/odom
    odom0: /ego/wheel/odom
    odom0_config:
      [false, false, false, false, false, false, true, true, false, false, false, false, false, false, false]
    imu0: /ego/imu
    imu0_relative: true # the filter starts at a yaw of 0, wherever the car is heading by then
    imu0_config:
      [false, false, false, false, false, true, false, false, false, false, false, true, false, false, false]
    twist0: /ego/gnss/twist
    twist0_config:
      [false, false, false, false, false, false, true, true, false, false, false, false, false, false, false]
