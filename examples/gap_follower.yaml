# Does gap_follower.py lap without touching a wall? vdsim up examples/gap_follower.yaml --lockstep
schema: scenario_v1
world:
  map: indoor_circuit
vehicles:
  ego:
    model: f1tenth
    actuator: {preset: actuator.f1tenth}
    lidars:
      scan: {beams: 1080, fov: 4.7, range_max: 30, rate_hz: 40, noise_std: 0.01, x: 0.275}
controllers:
  gap_follower:
    command: "{python} gap_follower.py --ros-args -r __ns:={namespace}"
    reads: scan
checks:
  - {type: lap_time, laps: 1, max: 14}
  - {type: lateral_acceleration, max: 7}    # or it could pass without slowing for the corners
