# The Formula Student car with a motor for each rear wheel, and a battery that is held to 80 kW.
# Every figure is guessed.
schema: vehicle_v1
base: formula_student
motors:
  rear_left: &motor
    max_torque: 29
    max_power: 45000
    max_speed: 2100
    ratio: 13
    inertia: 0.0003
    efficiency: 0.9
    tau_s: 0.01
    regen_brake: 0.2
  rear_right: *motor
battery:
  capacity_ah: 13
  voltage: 588
  resistance: 0.3
  max_current: 200
  max_power: 80000
  max_charge_power: 30000
  auxiliary_power: 300
