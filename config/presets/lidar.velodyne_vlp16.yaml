# Velodyne Puck (VLP-16), by its data sheet: 16 rings over ±15°, to 100 m, accurate to ±3 cm. At 10 Hz a turn
# has steps of 0.2°. The noise is half of that accuracy; the least range and the dropouts are guessed.
id: lidar.velodyne_vlp16
type: lidar
version: 1
schema: lidar_v1
body:
  beams: 1800
  fov: 6.27969465
  rings: 16
  vertical_fov: [-0.26179939, 0.26179939]
  rate_hz: 10
  range_min: 0.5
  range_max: 100
  noise_std: 0.015
  drop_rate: 0.001
  skew: true
