# Noise and bias walks from VDSim. The heading's noise and the GNSS rates are guessed.
id: sensors.noisy
type: sensors
version: 1
schema: sensors_v1
body:
  imu_accel: {noise_std: 0.2, bias_rw: 0.01}
  imu_gyro: {noise_std: 0.01, bias_rw: 0.002}
  wheel_speed: {noise_std: 0.2}
  steer: {noise_std: 0.005}
  gnss_pos: {noise_std: 1.5, bias_rw: 0.05, rate_hz: 10}
  gnss_vel: {noise_std: 0.2, bias_rw: 0.01, rate_hz: 10}
  heading: {noise_std: 0.02}
