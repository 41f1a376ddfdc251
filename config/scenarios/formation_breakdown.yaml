# The second car of a column loses its position. It is stopped, and the others drive round it.
schema: scenario_v1
vehicles:
  a: &car {actuator: actuator.generic_sedan, sensors: sensors.standard}
  b: {<<: *car, start: {x: -12}}
  c: {<<: *car, start: {x: -24}}
  d: {<<: *car, start: {x: -36}}
formations:
  main: {members: [a, b, c, d], shape: column, goal: {x: 250, y: 0}}
faults:
  - {type: sensor_outage, vehicle: b, sensor: gnss_pos, start_s: 10}
