# A car drives `ahead` metres in front at our own speed, and then brakes to a stop.
# It follows the outline of Euro NCAP's test CCRb, and certifies nothing.
parameters: {v: 50, ahead: 12, decel: 6}
cases:
  ahead: [12, 40]
  decel: [2, 6]
actors:
  lead:
    start: {x: "${5.66 + ahead}", speed: "${v / 3.6}"}
vehicles:
  ego:
    actuator: actuator.generic_sedan
    start: {speed: "${v / 3.6}"}
    object_detectors:
      radar: {x: 3.7, z: 0.5, range_max: 150, delay_s: 0.05, noise_std: 0.05, speed_noise_std: 0.05}
controllers:
  aeb: {function: "aeb:Brake", role: assist}
steps:
  - command: {ego: {speed: "${v / 3.6}", steer: 0}}
  - {name: danger, after_s: 1, command: {lead: {accel: "${-decel}"}}}
  - {when: "ego.speed < 0.1", timeout_s: 15, end: true}
checks:
  - {type: signal, name: keeps clear, value: "gap(ego, lead)", min: 0.1}
  - {type: signal, name: does not brake early, value: "not ego.assisted", until: danger}
  - type: response
    name: brakes in time
    when: "ttc(ego, lead) < 3"
    expect: "ego.brake > 0.5"
    within_s: 2
