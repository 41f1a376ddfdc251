# A carrier circles over rough ground while its Stormworks turret holds a simulated, moving target.
schema: scenario_v1
duration_s: 60
seed: 1
world:
  roughness: C
  wind: {x: 6, y: -3}
vehicles:
  ego:
    model: carrier_8x8
    level: L3
    actuator: {preset: actuator.carrier_8x8}
    driver: {path: circle_40m, speed: 8}
    turret:
      gun: rotary_autocannon
      target: drone
      mount: {x: 1.6, z: 2.7}
      pivot: {x: 0.3, z: 0.3}
      muzzle: {x: 2.2}
      travel: {elevation_min: -0.2, elevation_max: 1.3}
      aim_tolerance: 0.002
      trigger: true
      unlock: true
targets:
  drone: {path: circle_250m, y: 40, z: 35, speed: 15}
checks:
  - {type: permit_share, min: 0.8}
  - {type: shots, min: 200}
  - {type: hit_rate, min: 0.95}
  - {type: path_error, path: circle_40m, max: 3}
  - {type: speed, min: 4, after_s: 15}
