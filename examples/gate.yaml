# Does lane_keeper.py still bring the car back to its lane? vdsim up examples/gate.yaml --lockstep
schema: scenario_v1
duration_s: 12
control_dt: 0.02
vehicles:
  ego:
    start: {y: 1.0, speed: 15}
    actuator: {preset: actuator.generic_sedan}
    sensors: {preset: sensors.standard}
controllers:
  lane_keeper:
    command: "{python} lane_keeper.py --ros-args -r __ns:={namespace}"
faults:
  - {type: sensor_bias, sensor: heading, value: 0.005, start_s: 6}
checks:
  - {type: path_error, path: straight, max: 0.4, after_s: 4}
  - {type: speed, min: 14}
  - {type: lateral_acceleration, max: 4}
