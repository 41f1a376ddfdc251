# What to change in nav2_bringup's nav2_params.yaml for a car, which cannot turn on the spot.
# Merge these keys into a copy of that file, and give it as params_file. They are Jazzy's.
# The topics and frames are Nav2's defaults, and are repeated here only to show what is expected.
amcl:
  ros__parameters:
    scan_topic: scan
    base_frame_id: base_footprint
    odom_frame_id: odom
    global_frame_id: map
    # AMCL publishes no transform until it has a pose. This is where the car starts.
    set_initial_pose: true
    initial_pose: {x: 0.0, y: 0.0, yaw: 0.0}
bt_navigator:
  ros__parameters:
    odom_topic: /odom
    robot_base_frame: base_link
    # The default behaviour trees try a Spin to recover, which moves no car. Take it out of yours.
planner_server:
  ros__parameters:
    GridBased:
      plugin: nav2_smac_planner::SmacPlannerHybrid
      motion_model_for_search: REEDS_SHEPP
      minimum_turning_radius: 0.8
controller_server:
  ros__parameters:
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      use_rotate_to_heading: false
      allow_reversing: true
local_costmap:
  local_costmap:
    ros__parameters:
      # base_link is at the rear axle, so the default circle around it would leave the nose out.
      footprint: "[[0.455, 0.155], [0.455, -0.155], [-0.125, -0.155], [-0.125, 0.155]]"
      voxel_layer:
        scan: {topic: /scan, inf_is_valid: true} # a beam with no return reads +inf
global_costmap:
  global_costmap:
    ros__parameters:
      footprint: "[[0.455, 0.155], [0.455, -0.155], [-0.125, -0.155], [-0.125, 0.155]]"
      obstacle_layer:
        scan: {topic: /scan, inf_is_valid: true}
collision_monitor:
  ros__parameters:
    cmd_vel_out_topic: cmd_vel
