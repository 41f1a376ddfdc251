# A robot with no steered axle, a lidar with rings, a toothed ring and a fault of one wheel.
schema: scenario_v1
duration_s: 0.5
world:
  obstacles: [{x: 2, y: 0, radius: 0.5, height: 1}]
vehicles:
  ego:
    model: diff_drive
    sensors: {wheel_speed: {teeth: 48}}
    lidars:
      top: {beams: 16, fov: 1, rings: 4, vertical_fov: [-0.2, 0.2], z: 0.3}
steps:
  - {command: {ego: {speed: 0.2, yaw_rate: 0.5}}}
faults:
  - {type: sensor_outage, sensor: wheel_speed, wheel: drive_left, start_s: 0.3}
checks:
  - {type: yaw_rate, min: 0.4, max: 0.6, after_s: 0.45}
