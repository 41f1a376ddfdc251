# The rate, delay, field of view and ranges are those of PacSim's default sensor. The errors are guessed.
id: cone_detector.standard
type: cone_detector
version: 1
schema: cone_detector_v1
body:
  rate_hz: 10
  delay_s: 0.2
  fov: 2.094
  range_min: 1
  range_max: 45
  colour_range: 15
  noise_std: 0.02
  far_noise_std: 0.2
  miss_rate: 0.4
  wrong_colour_rate: 0.05
  false_cones: 0.5
