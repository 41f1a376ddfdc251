# What to change in nav2_bringup's nav2_params.yaml for a car, which cannot turn on the spot.
# The topics and frames are Nav2's defaults, and are repeated here only to show what is expected.
amcl:
  ros__parameters:
    scan_topic: scan
    base_frame_id: base_footprint
    odom_frame_id: odom
    global_frame_id: map
bt_navigator:
  ros__parameters:
    odom_topic: /odom
    robot_base_frame: base_link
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
      voxel_layer:
        scan: {topic: /scan, inf_is_valid: true} # a beam with no return reads +inf
collision_monitor:
  ros__parameters:
    cmd_vel_out_topic: cmd_vel
