# Three cars drive round obstacles in formation. One has its steering on a serial link, and one has
# a turret from the game Stormworks that follows a simulated drone.
# To drive on for half an hour: --set formations.main.loop=true --duration 1800
schema: scenario_v1
seed: 1
world:
  obstacles:
    - {x: 75, y: 8, radius: 15}
    - {x: 92, y: 26, radius: 14}
    - {x: 105, y: 72, radius: 10}
vehicles:
  lead:
    <<: &car
      model: generic_sedan
      actuator: {preset: actuator.generic_sedan}
      sensors: {preset: sensors.standard}
    hardware: {port: emulated, mode: actuator, channels: [steer]}
  left:
    <<: *car
    start: {x: -10.4, y: 6}
    turret: {gun: battle_cannon, target: drone, unlock: true, trigger: true, hit_radius: 2}
  right:
    <<: *car
    start: {x: -10.4, y: -6}
targets:
  drone: {path: convoy_target, x: 80, y: 40, z: 60, speed: 15}
formations:
  main:
    members: [lead, left, right]
    shape: triangle
    spacing: 12
    speed: 8
    waypoints: [{x: 160, y: 10}, {x: 165, y: 95}]
    goal: {x: 0, y: 95}
    changes: [{at_s: 46, shape: column}]
checks:
  - {type: slot_error, max: 3}
  - {type: shots, min: 20}
  - {type: hit_rate, min: 0.8}
