# A car stands ahead.
# `overlap` is the share of our width that is behind it, and is negative if it lies to the right.
# It follows the outline of Euro NCAP's test CCRs, and certifies nothing.
parameters: {v: 50, overlap: 1}
cases:
  v: [10, 15, 20, 25, 30, 35, 40, 45, 50]
  overlap: [-0.5, -0.75, 1, 0.75, 0.5]
actors:
  lead:
    start:
      x: "${6 + 4 * v / 3.6}"
      y: "${(1.756 - 1.8 * abs(overlap)) * (abs(overlap) < 1) * overlap / abs(overlap)}"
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
  - {name: danger, when: "ttc(ego, lead) < 3", timeout_s: 10}
  - {when: "ego.speed < 0.1", timeout_s: 15, end: true}
checks:
  - {type: signal, name: keeps clear, value: "gap(ego, lead)", min: 0.1}
  - {type: signal, name: does not brake early, value: "not ego.assisted", until: danger}
