# Hokuyo UST-10LX, the usual F1TENTH lidar: 270° in steps of 0.25°, 40 times a second, to 10 m.
# The noise and the dropouts are guessed.
id: lidar.hokuyo_ust10lx
type: lidar
version: 1
schema: lidar_v1
body:
  beams: 1081
  fov: 4.71238898
  rate_hz: 40
  range_min: 0.06
  range_max: 10
  noise_std: 0.01
  drop_rate: 0.001
  skew: true
