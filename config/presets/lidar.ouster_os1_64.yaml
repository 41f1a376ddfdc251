# Ouster OS1-64 of the first generation, by its data sheet: 64 rings over ±16.6°, in its mode of 1,024 beams
# at 10 Hz, from 0.8 to 120 m. The noise is the sheet's at a middling signal; the dropouts are guessed.
id: lidar.ouster_os1_64
type: lidar
version: 1
schema: lidar_v1
body:
  beams: 1024
  fov: 6.27704938
  rings: 64
  vertical_fov: [-0.28972466, 0.28972466]
  rate_hz: 10
  range_min: 0.8
  range_max: 120
  noise_std: 0.03
  drop_rate: 0.001
  skew: true
