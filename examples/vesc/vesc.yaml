# For F1TENTH's VESC nodes. The gains are those of the simulator's `hardware.vesc`.
/**:
  ros__parameters:
    use_sim_time: true
    speed_to_erpm_gain: 4614.0
    speed_to_erpm_offset: 0.0
    steering_angle_to_servo_gain: -1.2135
    steering_angle_to_servo_offset: 0.5304
    wheelbase: 0.3302
    # The driver's limits are all zero unless they are given, and the car would then never move.
    speed_min: -23250.0
    speed_max: 23250.0
    servo_min: 0.05
    servo_max: 1.0
