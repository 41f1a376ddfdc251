# robot_localization estimates where a car is: vdsim up examples/robot_localization/scenario.yaml
schema: scenario_v1
duration_s: 30
vehicles:
  ego:
    sensors: sensors.wandering
    wheel_odometry: {radius_scale: 1.02}
    driver: {path: demo_circuit}
    interface: {map_to_odom: false, odom_to_base: false} # the filters publish those transforms
controllers:
  filters:
    command: ros2 launch ./filters.launch.py
    role: observe
    ready: {topics: [odometry/local, odometry/global, odometry/gps]}
checks:
  - {type: estimate_error, name: local, topic: odometry/local, relative: true, max: 10, after_s: 5}
  - {type: estimate_error, name: global, topic: odometry/global, max: 3, after_s: 5}
  # An estimate of a car that stands or goes straight would show little.
  - {type: path_error, max: 3}
  - {type: speed, min: 5, max: 25, after_s: 10}
