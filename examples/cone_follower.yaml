# Does cone_follower.py lap without hitting a cone? vdsim up examples/cone_follower.yaml --lockstep
schema: scenario_v1
control_dt: 0.02
world:
  track: cone_circuit
vehicles:
  ego:
    model: formula_student
    actuator: {preset: actuator.formula_student}
    cone_detectors:
      cones: {preset: cone_detector.standard, x: 0.5, z: 1.0}
controllers:
  cone_follower:
    command: "{python} cone_follower.py --ros-args -r __ns:={namespace}"
    reads: cones
checks:
  - {type: lap_time, laps: 1, max: 40}
  - {type: off_track, max: 0}
  - {type: cones_hit, max: 0}
