# The Formula Student AI car (ADS-DV): the simulated car is its vehicle control unit, on CAN.
# Put your copy of the competition's DBC beside this file.
#   vdsim up examples/links/ads_dv.yaml --arm
#   python examples/links/ads_dv_ai.py examples/links/ADSDV_2021_VCU_AI_interface_v2.dbc /tmp/ads_dv
vehicles:
  ego:
    model: formula_student
    commands: {timeout_brake: 1}    # the emergency brake stays on
    hardware:
      protocol: {class: "ads_dv_vcu:Vcu", args: {mission: ACCELERATION}}
      mode: controller
      port: pty:/tmp/ads_dv         # or can:socketcan:can0, to your own computer
      dbc: ADSDV_2021_VCU_AI_interface_v2.dbc
