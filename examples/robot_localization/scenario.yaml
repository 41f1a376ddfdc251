# A car for robot_localization, whose filter publishes odom to base_link. Start it, and then:
# ros2 run robot_localization ekf_node --ros-args --params-file ekf.yaml
schema: scenario_v1
duration_s: 60
vehicles:
  ego:
    sensors: {preset: sensors.wandering}
    wheel_odometry: {radius_scale: 1.02}
    driver: {path: demo_circuit}
    interface: {map_to_odom: false, odom_to_base: false}
checks:
  - {type: estimate_error, topic: odometry/filtered, relative: true, max: 15, after_s: 10}
