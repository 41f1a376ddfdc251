schema: scenario_v1
duration_s: 0.5
control_dt: 0.02
world: {map: room.yaml, track: cones.csv}
vehicles:
  ego:
    model: f1tenth
    interface: interface.yaml
    lidars:
      scan: {beams: 19, fov: 3.1416, rate_hz: 10}
    cone_detectors:
      cones: {}
    hardware:
      protocol: can
      mode: controller
      dbc: car.dbc
      send:
        Motion: {period_s: 0.02, signals: {VehicleSpeed: speed}}
      receive:
        Request: {signals: {SteerAngle: steer, Pedal: throttle}}
checks:
  - {type: cones_hit, max: 0}
