# One lap of a small circuit, with lagging actuators, noisy sensors and the steering on a serial link.
schema: scenario_v1
seed: 1
vehicles:
  ego:
    model: generic_sedan
    actuator: {preset: actuator.generic_sedan}
    sensors:
      preset: sensors.standard
      # A receiver's error is bounded. This drifts as fast as the preset's random walk, but forgets.
      gnss_pos: {bias_rw: 0, wander_std: 0.055, wander_tau_s: 60}
    driver: {path: demo_circuit, speed: 15}
    hardware: {port: emulated, mode: actuator, channels: [steer]}
checks:
  - {type: path_error, max: 1.5}
