# An ODrive's axis 0 turns the steering, over CAN. Put your copy of ODrive's odrive-cansimple.dbc
# beside this file. Set the axis to position control, and enable its own watchdog.
#   vdsim run examples/links/odrive.yaml
#   vdsim up examples/links/odrive.yaml --port can:socketcan:can0 --arm
vehicles:
  ego:
    driver: {path: demo_circuit, speed: 8, laps: 1}
    hardware:
      protocol: can
      mode: actuator
      channels: [steer]
      steer: {scale: 15, low: -0.5, high: 0.5}    # the motor turns 15 times as far as the wheels
      bitrate: 250000
      dbc: odrive-cansimple.dbc
      arm:
        clear: {message: Axis0_Clear_Errors}    # its watchdog has run out before we start
        enable: {message: Axis0_Set_Axis_State, signals: {Axis_Requested_State: CLOSED_LOOP_CONTROL}}
      safe:
        idle: {message: Axis0_Set_Axis_State, signals: {Axis_Requested_State: IDLE}}
      send:
        Axis0_Set_Input_Pos: {period_s: 0.01, signals: {Input_Pos: steer}}
      receive:
        Axis0_Get_Encoder_Estimates: {signals: {Pos_Estimate: steer}}
        # Once it is armed, any error fails the link, and so does leaving closed-loop control.
        Axis0_Heartbeat:
          timeout_s: 0.35
          cleared_by: clear
          signals:
            Axis_Error: {high: 0}
            Motor_Error_Flag: {high: 0}
            Encoder_Error_Flag: {high: 0}
            Controller_Error_Flag: {high: 0}
        in_control:
          message: Axis0_Heartbeat
          reply_to: enable
          timeout_s: 0.35
          signals: {Axis_State: CLOSED_LOOP_CONTROL}
      device: {servo: {rate_limit: 75}}
checks:
  - {type: path_error, max: 1.5}
  - {type: arrival}
