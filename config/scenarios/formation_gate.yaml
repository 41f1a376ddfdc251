# Five cars find the one gap in a wall, pass it in single file, and form up again.
schema: scenario_v1
world:
  obstacles:
    - {x: 140, y: 174, radius: 130}
    - {x: 140, y: 34, radius: 16}
    - {x: 140, y: -6, radius: 17}
    - {x: 140, y: -145, radius: 130}
vehicles:
  a: &car {actuator: actuator.generic_sedan, sensors: sensors.standard}
  b: {<<: *car, start: {x: -10.4, y: 6}}
  c: {<<: *car, start: {x: -10.4, y: -6}}
  d: {<<: *car, start: {x: -20.8, y: 12}}
  e: {<<: *car, start: {x: -20.8, y: -12}}
formations:
  main: {members: [a, b, c, d, e], shape: triangle, goal: {x: 380, y: 0}}
checks:
  - {type: slot_error, max: 0.5, after_s: 48}
