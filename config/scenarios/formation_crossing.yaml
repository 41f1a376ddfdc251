# Two formations meet head on. The second gives way, and the first drives round it.
schema: scenario_v1
vehicles:
  a: &car {actuator: actuator.generic_sedan, sensors: sensors.standard}
  b: {<<: *car, start: {x: -10.4, y: 6}}
  c: {<<: *car, start: {x: -10.4, y: -6}}
  d: {<<: *car, start: {x: 250, yaw: 3.1416}}
  e: {<<: *car, start: {x: 262, yaw: 3.1416}}
  f: {<<: *car, start: {x: 274, yaw: 3.1416}}
formations:
  main: {members: [a, b, c], shape: triangle, goal: {x: 250, y: 0}}
  other: {members: [d, e, f], shape: column, goal: {x: 0, y: 0}}
