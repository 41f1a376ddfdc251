# The sedan laps a circle over rolling hills, on its suspension.
schema: scenario_v1
world:
  terrain: {heights: hills, resolution: 1, height: 6, origin: [-80, -40]}
vehicles:
  ego:
    level: L3
    actuator: {preset: actuator.generic_sedan}
    sensors: {preset: sensors.standard}
    driver: {path: circle_40m, speed: 10}
checks:
  - {type: path_error, max: 1.5}
  - {type: tilt}
