# Nav2 takes a car to six goals: vdsim up examples/nav2/scenario.yaml --virtual-time
schema: scenario_v1
world: {map: indoor_circuit}
vehicles:
  robot:
    model: f1tenth
    actuator: actuator.f1tenth
    sensors: sensors.standard
    interface: {preset: nav2, map_to_odom: false} # AMCL publishes that transform
controllers:
  nav2: {command: "ros2 launch ./nav2.launch.py params:=car.yaml tree:=car_tree.xml"}
steps:
  - {name: first, goal: {x: 6, y: 0.4, yaw: 0}, timeout_s: 60}
  - {goal: {x: 13.5, y: 3.1, yaw: 1.4}, timeout_s: 30}
  - {goal: {x: 7.5, y: 6.1, yaw: -2.6}, timeout_s: 30}
  - {goal: {x: 0.9, y: 9.7, yaw: 2.3}, timeout_s: 30}
  - {goal: {x: -7.5, y: 5.3, yaw: -1.75}, timeout_s: 30}
  - {goal: {x: -2, y: 0, yaw: 0}, timeout_s: 30}
checks:
  - {type: goal_distance, max: 0.5}
  - {type: goal_heading, max: 0.5}
  - {type: goal_time, max: 15}
  - {type: estimate_error, frame: base_link, max: 0.4, after: first}
