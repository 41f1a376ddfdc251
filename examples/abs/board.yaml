# The link to the ABS as a board, for vehicles.ego.hardware.
port: "pty:board"
mode: controller
role: assist
inputs: [asked_brake, accel_x, front_left_speed, front_right_speed, rear_left_speed, rear_right_speed]
outputs: [active, front_left_brake, front_right_brake, rear_left_brake, rear_right_brake]
