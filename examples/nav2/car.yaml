# Nav2's parameters for the F1TENTH car, with Jazzy's names. Whatever is not here has Nav2's default.
amcl:
  ros__parameters:
    # The default of 0.2 expects odometry ten times as poor as this car's.
    alpha1: 0.02
    alpha2: 0.02
    alpha3: 0.02
    alpha4: 0.02
    max_beams: 180 # along a corridor, few beams tell how far the car has come
    # AMCL publishes no transform until it has a pose. This is where the car starts.
    set_initial_pose: true
    initial_pose: {x: 0.0, y: 0.0, yaw: 0.0}
bt_navigator:
  ros__parameters:
    navigators: [navigate_to_pose]
    navigate_to_pose: {plugin: "nav2_bt_navigator::NavigateToPoseNavigator"}
    error_code_names: [compute_path_error_code, follow_path_error_code]
    default_server_timeout: 1000 # ms; the default of 20 is missed on a busy computer
    wait_for_service_timeout: 10000
planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: "nav2_smac_planner::SmacPlannerHybrid"
      motion_model_for_search: REEDS_SHEPP
      minimum_turning_radius: 1.0
      lookup_table_size: 5.0
      max_iterations: 50000 # on virtual time, max_planning_time never passes while it computes
controller_server:
  ros__parameters:
    controller_plugins: [FollowPath]
    goal_checker_plugins: [goal_checker]
    failure_tolerance: 0.5
    goal_checker:
      plugin: "nav2_controller::SimpleGoalChecker"
      xy_goal_tolerance: 0.25
      yaw_goal_tolerance: 0.5 # a car cannot turn on the spot to mend its heading
    FollowPath:
      plugin: "nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController"
      desired_linear_vel: 1.5
      lookahead_dist: 0.8
      use_rotate_to_heading: false
      allow_reversing: true
      min_approach_linear_velocity: 0.3
      approach_velocity_scaling_dist: 1.0
behavior_server:
  ros__parameters:
    behavior_plugins: [backup]
    backup: {plugin: "nav2_behaviors::BackUp"}
velocity_smoother:
  ros__parameters:
    max_velocity: [1.5, 0.0, 2.0]
    min_velocity: [-0.5, 0.0, -2.0]
collision_monitor:
  ros__parameters:
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    polygons: [outline]
    outline:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 0.5
    observation_sources: [scan]
    scan: {type: scan, topic: scan}
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      rolling_window: true
      width: 5
      height: 5
      resolution: 0.05
      # base_link is at the rear axle, so a circle around it would leave the nose out.
      footprint: "[[0.455, 0.155], [0.455, -0.155], [-0.125, -0.155], [-0.125, 0.155]]"
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        observation_sources: scan
        # A beam with no return reads +inf.
        scan: {topic: /scan, data_type: LaserScan, clearing: true, inf_is_valid: true, max_obstacle_height: 2.0}
      inflation_layer: {plugin: "nav2_costmap_2d::InflationLayer", inflation_radius: 0.5}
global_costmap:
  global_costmap:
    ros__parameters:
      update_frequency: 1.0
      track_unknown_space: true
      footprint: "[[0.455, 0.155], [0.455, -0.155], [-0.125, -0.155], [-0.125, 0.155]]"
      plugins: [static_layer, obstacle_layer, inflation_layer]
      static_layer: {plugin: "nav2_costmap_2d::StaticLayer"}
      obstacle_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        observation_sources: scan
        scan: {topic: /scan, data_type: LaserScan, clearing: true, inf_is_valid: true, max_obstacle_height: 2.0}
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 1.2
        cost_scaling_factor: 3.0
