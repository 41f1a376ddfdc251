# Noise and bias walks from VDSim. The heading's noise and the GNSS rates are guessed.
id: sensors.standard
type: sensors
version: 1
schema: sensors_v1
body:
  imu_accel: {noise_std: 0.05, bias_rw: 0.002}
  imu_gyro: {noise_std: 0.003, bias_rw: 0.0005}
  wheel_speed: {noise_std: 0.05}
  steer: {noise_std: 0.002}
  gnss_pos: {noise_std: 0.3, bias_rw: 0.01, rate_hz: 20}
  gnss_vel: {noise_std: 0.05, bias_rw: 0.002, rate_hz: 20}
  heading: {noise_std: 0.005}
