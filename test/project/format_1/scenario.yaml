# Stored with format 1. Never edit the files in this folder: later versions must open them as they are.
schema: scenario_v1
duration_s: 0.5
seed: 3
control_dt: 0.05
world: {mu: 0.9, obstacles: [{x: 60, y: 25, radius: 8}]}
vehicles:
  ego:
    model: vehicle.yaml
    level: L3
    start: {speed: 10}
    actuator: {preset: actuator.yaml, steer: {dead_time_s: 0.1}}
    sensors: {preset: sensors.standard}
    driver: {path: path.csv, speed: 12}
    hardware: {port: emulated, mode: actuator, channels: [azimuth]}
    turret: {gun: battle_cannon, target: drone, trigger: true, unlock: true}
  other:
    model: cart
    start: {y: -20}
    driver: {commands: commands.csv}
  member: {start: {y: -60}}
targets:
  drone: {x: 100, z: 10}
formations:
  main: {members: [member], shape: column, spacing: 12, speed: 8, goal: {x: 300, y: -60}}
faults:
  - {type: sensor_bias, vehicle: ego, sensor: gnss_pos, value: 0.5, start_s: 0.2}
checks:
  - {type: path_error, vehicle: ego, max: 1}
