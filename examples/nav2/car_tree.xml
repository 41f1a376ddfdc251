<!-- For a car, which cannot spin. It keeps a plan while that is clear, since a fresh plan near the
     goal would often be a whole turn. To recover, it clears the costmaps and backs up. -->
<root BTCPP_format="4" main_tree_to_execute="Drive">
  <BehaviorTree ID="Drive">
    <RecoveryNode number_of_retries="3">
      <Sequence>
        <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased"
                           error_code_id="{compute_path_error_code}"/>
        <PipelineSequence>
          <RateController hz="1">
            <Fallback>
              <ReactiveSequence>
                <Inverter><GlobalUpdatedGoal/></Inverter>
                <IsPathValid path="{path}"/>
              </ReactiveSequence>
              <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased"
                                 error_code_id="{compute_path_error_code}"/>
            </Fallback>
          </RateController>
          <FollowPath path="{path}" controller_id="FollowPath"
                      error_code_id="{follow_path_error_code}"/>
        </PipelineSequence>
      </Sequence>
      <Sequence>
        <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
        <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
        <BackUp backup_dist="0.3" backup_speed="0.3"/>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>
</root>
