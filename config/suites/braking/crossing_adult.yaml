# An adult crosses from the right at 5 km/h, and would be met after 4 s at a quarter of our width.
# It follows the outline of Euro NCAP's test CPNA-25, and certifies nothing.
parameters: {v: 60}
cases:
  v: [10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]
actors:
  adult:
    kind: pedestrian
    start: {x: "${3.9 + 4 * v / 3.6}", y: "${-0.45 - 4 * 5 / 3.6}", yaw: 1.5708, speed: "${5 / 3.6}"}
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
  - {name: danger, when: "ttc(ego, adult) < 3", timeout_s: 10}
  - {when: "ego.speed < 0.1", timeout_s: 15, end: true}
checks:
  - {type: signal, name: keeps clear, value: "gap(ego, adult)", min: 0.1}
  - {type: signal, name: does not brake early, value: "not ego.assisted", until: danger}
