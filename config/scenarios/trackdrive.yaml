# A Formula Student car with a cone detector laps a track of cones.
# To race your own node, take the driver out, as examples/cone_follower.yaml and cloud_follower.yaml do.
schema: scenario_v1
world:
  track: cone_circuit
vehicles:
  ego:
    model: formula_student
    actuator: {preset: actuator.formula_student}
    sensors: {preset: sensors.standard}
    driver: {track: true, speed: 10}
    cone_detectors:
      cones: {preset: cone_detector.standard, x: 0.5, z: 1.0}
checks:
  - {type: lap_time, laps: 2, max: 30}
  - {type: off_track, max: 0}
  - {type: cones_hit, max: 0}
