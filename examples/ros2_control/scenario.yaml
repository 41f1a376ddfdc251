# ros2_control drives a car's joints through two turns: vdsim up examples/ros2_control/scenario.yaml
schema: scenario_v1
vehicles:
  ego:
    model: f1tenth
    interface:
      preset: ros2_control
      joints:
        front_left_steer: left_steering_joint
        front_right_steer: right_steering_joint
        rear_left_wheel: left_drive_joint
        rear_right_wheel: right_drive_joint
controllers:
  control: {command: ros2 launch ./control.launch.py}
steps:
  - {name: active, when: "topic('ackermann_steering_controller/odometry').header.stamp.sec > 0", timeout_s: 60}
  - name: left
    publish:
      topic: ackermann_steering_controller/reference
      type: geometry_msgs/TwistStamped
      message: {twist: {linear: {x: 1}, angular: {z: 0.5}}}
  - name: right
    after_s: 4
    publish:
      topic: ackermann_steering_controller/reference
      type: geometry_msgs/TwistStamped
      message: {twist: {linear: {x: 2}, angular: {z: -0.8}}}
  - {after_s: 4, end: true}
checks:
  - {type: commanded, after: left} # it has nothing to say before its first reference
  - {type: speed, min: 0.95, max: 1.05, after: left, after_s: 2, until: right}
  - {type: yaw_rate, min: 0.475, max: 0.525, after: left, after_s: 2, until: right}
  - {type: speed, min: 1.9, max: 2.1, after: right, after_s: 2}
  - {type: yaw_rate, min: -0.84, max: -0.76, after: right, after_s: 2}
  - {type: estimate_error, topic: ackermann_steering_controller/odometry, relative: true, max: 0.8, after: left}
