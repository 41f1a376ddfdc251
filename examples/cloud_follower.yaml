# The car, track and checks of `trackdrive`, driven by cloud_follower.py from a lidar with 16 rings:
# vdsim up examples/cloud_follower.yaml --lockstep
schema: scenario_v1
control_dt: 0.02
world:
  track: cone_circuit
vehicles:
  ego:
    model: formula_student
    actuator: {preset: actuator.formula_student}
    sensors: {preset: sensors.standard}
    lidars:
      top: {preset: lidar.velodyne_vlp16, x: 0.5, z: 1.0}
controllers:
  cloud_follower:
    command: "{python} cloud_follower.py --ros-args -r __ns:={namespace}"
    reads: top
checks:
  - {type: lap_time, laps: 2, max: 30}
  - {type: off_track, max: 0}
  - {type: cones_hit, max: 0}
