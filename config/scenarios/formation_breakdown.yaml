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
checks:    # its fault excuses the second car from arriving, so these show that it drove until then
  - {type: signal, name: b keeps its line, value: "abs(b.y)", max: 0.5}
  - {type: signal, name: b kept up, value: b.x, min: 30, after_s: 10}
