# A nominal rear-drive sedan, not a measured car.
# "VDSim" marks figures from that project's generic sedan, and "PhysX" defaults of PhysX Vehicle 4.1.
schema: vehicle_v1
mass: 1500                                       # VDSim
inertia: {roll: 500, pitch: 2000, yaw: 2500}     # VDSim
com_height: 0.55                                 # VDSim
body: {length: 4.6, width: 1.8, height: 1.45}    # VDSim; height guessed
max_steer: 0.5                                   # VDSim
aero: {area: 2.2, drag: 0.3, side_drag: 1.5}     # VDSim; side_drag guessed
tire:
  longitudinal: {B: 10, C: 1.65, D: 1, E: 0.97}  # VDSim
  lateral: {B: 8, C: 1.3, D: 1, E: -1}           # VDSim
  load_sensitivity: 0.1                          # guessed
  rolling_resistance: 0.012                      # guessed
wheel:
  radius: 0.32                                   # VDSim
  mass: 40                                       # VDSim
  spring: 30000                                  # VDSim
  damper: 3000                                   # VDSim
  tire_spring: 220000                            # VDSim
  inertia: 1.2                                   # guessed
  brake_torque: 3200                             # guessed: enough to lock in gear
axles:                                           # x and track from VDSim; the rest guessed
  front:
    x: 1.2
    track: 1.55
    steered: true
    anti_roll: 20000
    wheel: {lateral_stiffness: 0.9}              # softer than the rear: mild understeer
  rear:
    x: -1.5
    track: 1.55
    anti_roll: 8000
    wheel: {lateral_stiffness: 1.2, brake_torque: 1200, handbrake_torque: 1500}
differential: {type: open_rear}                  # VDSim
engine: {max_torque: 250, max_speed: 650, inertia: 0.25}   # guessed
gearbox: {ratios: [4, 2, 1.5, 1.1, 1], final_drive: 4}     # PhysX
