# A consumer GNSS receiver, whose error drifts slowly and has little white noise. All figures are guessed.
id: sensors.wandering
type: sensors
version: 1
schema: sensors_v1
body:
  imu_accel: {noise_std: 0.2, bias_rw: 0.01}
  imu_gyro: {noise_std: 0.01, bias_rw: 0.002}
  wheel_speed: {noise_std: 0.2}
  steer: {noise_std: 0.005}
  gnss_pos: {noise_std: 0.1, wander_std: 1.5, wander_tau_s: 60, rate_hz: 10}
  gnss_vel: {noise_std: 0.05, wander_std: 0.02, wander_tau_s: 10, rate_hz: 10}
  heading: {noise_std: 0.02}
