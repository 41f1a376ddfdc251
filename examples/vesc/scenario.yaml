# F1TENTH's own driver takes the simulator for its VESC: vdsim up examples/vesc/scenario.yaml --arm
schema: scenario_v1
duration_s: 10
vehicles:
  ego:
    model: f1tenth
    hardware:
      protocol: vesc
      mode: controller
      port: "pty:vesc"
      vesc: {report_direction: -1} # since vesc_to_odom negates the ERPM
controllers:
  driver: {command: "ros2 launch ./vesc.launch.py port:={port}", ready: {topics: [odom, commands/motor/speed]}}
  turns: {command: "{python} turns.py", ready: {topics: [ackermann_cmd]}}
checks:
  # The yaw rate is the speed times the tangent of the steering angle, over the wheelbase.
  - {type: speed, min: 0.95, max: 1.05, after_s: 3, until_s: 5}
  - {type: yaw_rate, min: 0.57, max: 0.65, after_s: 3, until_s: 5}
  - {type: speed, min: 1.9, max: 2.1, after_s: 8}
  - {type: yaw_rate, min: -0.65, max: -0.55, after_s: 8}
  - {type: estimate_error, topic: odom, relative: true, max: 1, after_s: 1}
