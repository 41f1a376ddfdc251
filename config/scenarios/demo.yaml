# One lap of a small circuit, with lagging actuators, noisy sensors and the steering on a serial link.
schema: scenario_v1
seed: 1
vehicles:
  ego:
    model: generic_sedan
    actuator: {preset: actuator.generic_sedan}
    sensors: {preset: sensors.standard}
    driver: {path: demo_circuit, speed: 15}
    hardware: {port: emulated, mode: actuator, channels: [steer]}
checks:
  - {type: path_error, max: 1.5}
