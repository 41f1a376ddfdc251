# An F1TENTH car with a lidar laps an indoor circuit between solid walls.
# To race your own node, take the driver out, as examples/gap_follower.yaml does.
schema: scenario_v1
world:
  map: indoor_circuit
  track: indoor_circuit
vehicles:
  ego:
    model: f1tenth
    actuator: {preset: actuator.f1tenth}
    driver: {track: true, speed: 6}
    lidars:
      scan: {beams: 1080, fov: 4.7, range_max: 30, rate_hz: 40, noise_std: 0.01, x: 0.275}
checks:
  - {type: lap_time, laps: 2, max: 18}
  - {type: off_track, max: 0}
