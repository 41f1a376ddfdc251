# A test of ads_dv_ai.py against the VCU of ads_dv.yaml: it must wait for the go signal, drive
# straight on for 20 m, and stop. Put your copy of the competition's DBC beside this file.
#   vdsim up examples/links/ads_dv_mission.yaml --arm
#   vdsim audit examples/links/ads_dv_mission.yaml --arm
duration_s: 13
ros: {virtual_time: true}
vehicles:
  ego:
    model: formula_student
    commands: {timeout_brake: 1}
    hardware:
      protocol: {class: "ads_dv_vcu:Vcu", args: {mission: ACCELERATION}}
      mode: controller
      port: pty:ads_dv
      dbc: ADSDV_2021_VCU_AI_interface_v2.dbc
controllers:
  ai: {command: "{python} ads_dv_ai.py ADSDV_2021_VCU_AI_interface_v2.dbc {port}"}
checks:
  - {name: waits, type: speed, max: 0.01, until_s: 5}
  - {name: straight, type: signal, value: abs(ego.y), max: 0.5}
  - {name: stops, type: signal, value: "20 < ego.x < 30 and abs(ego.speed) < 0.01", after_s: 12.5}
