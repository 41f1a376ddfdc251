# A car for Nav2, whose AMCL publishes map to odom. With my_params.yaml made as
# nav2_overrides.yaml says, run these in two terminals, from the root of this repository:
#   vdsim up examples/nav2/scenario.yaml
#   ros2 launch nav2_bringup bringup_launch.py use_sim_time:=true \
#     map:=$PWD/config/maps/indoor_circuit.yaml params_file:=$PWD/my_params.yaml
schema: scenario_v1
world: {map: indoor_circuit, track: indoor_circuit}
vehicles:
  robot:
    model: f1tenth
    sensors: {preset: sensors.standard}
    interface: {preset: nav2, map_to_odom: false}
checks:
  - {type: estimate_error, frame: base_link, max: 0.5, after_s: 30}
