# Nav2's stock parameters and behaviour tree take a robot that turns on the spot to three goals:
# vdsim up examples/nav2/diff_drive.yaml --virtual-time
schema: scenario_v1
world: {map: indoor_circuit}
vehicles:
  robot:
    model: diff_drive
    sensors: sensors.standard
    interface: {preset: nav2, map_to_odom: false}
controllers:
  nav2: {command: "ros2 launch ./nav2.launch.py"}
steps:
  # The stock parameters give AMCL no pose to start from. This is the map's origin.
  - after_s: 2
    publish:
      topic: initialpose
      type: geometry_msgs/PoseWithCovarianceStamped
      message: {header: {frame_id: map}}
  - {name: first, goal: {x: 3, y: 0.4, yaw: 1.57}, timeout_s: 60}
  - {goal: {x: 0.5, y: -0.4, yaw: 3.14}, timeout_s: 40}
  - {goal: {x: -2, y: 0, yaw: 0}, timeout_s: 40}
checks:
  - {type: goal_distance, max: 0.45}
  - {type: goal_heading, max: 0.4}
  - {type: goal_time, max: 30}
