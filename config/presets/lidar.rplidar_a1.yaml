# Slamtec RPLIDAR A1, common on small indoor robots: a full turn in steps of 1°, 5.5 times a second,
# from 0.15 to 12 m. The noise and the dropouts are guessed.
id: lidar.rplidar_a1
type: lidar
version: 1
schema: lidar_v1
body:
  beams: 360
  fov: 6.26573201
  rate_hz: 5.5
  range_min: 0.15
  range_max: 12
  noise_std: 0.02
  drop_rate: 0.01
  skew: true
