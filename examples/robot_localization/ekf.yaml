# Each list is x, y, z; roll, pitch, yaw; their three linear and three angular rates; accelerations.
/**:
  ros__parameters:
    two_d_mode: true
    map_frame: map
    odom_frame: ego/odom
    base_link_frame: ego/base_link
    odom0: ego/wheel/odom
    odom0_config:
      [false, false, false, false, false, false, true, true, false, false, false, false, false, false, false]
    imu0: ego/imu
    imu0_config:
      [false, false, false, false, false, true, false, false, false, false, false, true, false, false, false]
    twist0: ego/gnss/twist
    twist0_config:
      [false, false, false, false, false, false, true, true, false, false, false, false, false, false, false]
ekf_odom:
  ros__parameters:
    world_frame: ego/odom
    imu0_relative: true # it starts at a yaw of 0, wherever the car is heading
ekf_map:
  ros__parameters:
    world_frame: map
    # It does not know where the car starts, or which way it faces.
    initial_estimate_covariance:
      [1.0e+6, 1.0e+6, 1.0, 1.0, 1.0, 10.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    odom1: odometry/gps
    odom1_config:
      [true, true, false, false, false, false, false, false, false, false, false, false, false, false, false]
navsat_transform:
  ros__parameters:
    # The datum is the scenario's world.origin, facing east, so its map is the simulator's.
    wait_for_datum: true
    datum: [48.0, 11.0, 0.0]
    zero_altitude: true
    frequency: 30.0
