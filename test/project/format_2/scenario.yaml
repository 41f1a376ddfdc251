parameters: {v: 8}
cases: {v: [6, 8]}
control_dt: 0.05
actors:
  lead: {kind: cyclist, start: {x: 20, speed: 3}}
vehicles:
  ego:
    start: {speed: "${v}"}
    object_detectors: {radar: {x: 3.7}}
steps:
  - {command: {ego: {speed: "${v}", steer: 0}}}
  - {name: slow, when: "gap(ego, lead) < 15", command: {lead: {accel: -4}, ego: {brake: 1}}}
  - {after_s: 0.4, end: true}
checks:
  - {type: signal, value: "gap(ego, lead)", min: 0.5, after: slow}
  - {type: response, when: "lead.ax < 0", expect: "ego.brake > 0.5", within_s: 0.3}
