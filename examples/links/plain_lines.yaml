# An Arduino that only prints and parses lines drives a lap: firmware/examples/PlainLines.
#   vdsim run examples/links/plain_lines.yaml
#   vdsim up examples/links/plain_lines.yaml --port /dev/ttyACM0 --arm
vehicles:
  ego:
    driver: {path: demo_circuit, speed: 8, laps: 1}
    hardware:
      protocol: text
      mode: controller
      send:
        state:
          line: "S,{speed:.2f},{heading:.2f},{target_speed:.2f},{target_heading:.2f}"
          period_s: 0.02
          signals: {heading: {unit: deg}, target_heading: {unit: deg}}
      receive:
        command:
          line: "C,{steer},{throttle},{brake}"
          reply_to: state
          signals: {steer: {unit: deg}, throttle: {unit: "%"}, brake: {unit: "%"}}
checks:
  - {type: path_error, max: 1.5}
  - {type: arrival}
