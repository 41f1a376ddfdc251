# python train.py, and then: vdsim up lap.yaml --lockstep
duration_s: 14
world: {map: indoor_circuit, track: indoor_circuit}
vehicles:
  ego:
    model: f1tenth
    actuator: actuator.f1tenth
    lidars:
      scan: {beams: 15, fov: 3.14, range_max: 8, rate_hz: 20, noise_std: 0.02, x: 0.275}
controllers:
  policy: {command: "{python} node.py weights.npy --ros-args -r __ns:={namespace}", reads: scan}
checks:
  - {type: lap_time, laps: 1}
