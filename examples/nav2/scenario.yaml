# A car for Nav2, whose AMCL publishes map to odom. Start it, and then nav2_bringup with
# use_sim_time:=true, map:=the same map, and its parameters changed as nav2_overrides.yaml says.
schema: scenario_v1
world: {map: indoor_circuit, track: indoor_circuit, contact: false}
vehicles:
  robot:
    model: f1tenth
    sensors: {preset: sensors.standard}
    interface: {preset: nav2, map_to_odom: false}
checks:
  - {type: estimate_error, frame: base_link, max: 0.5, after_s: 30}
