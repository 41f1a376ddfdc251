# An F1TENTH car that laps like f1tenth_gym's, whose tyres never run out of grip. No real car corners so.
# Use it to compare lap times with the gym's, and `f1tenth` to learn where a real car would slide.
# The figures here were chosen to match the gym's laps: see docs/models.md.
schema: vehicle_v1
base: f1tenth
com_height: 0.02 # so that it cannot tip, as the gym's cannot
ackermann: 0
aero: {drag: 0, side_drag: 0}
# With C = 1 and E = -1.5, the curve is straight within 3 % up to 2.4 g.
tire:
  lateral: {B: 1.0489, C: 1, D: 5, E: -1.5}
  longitudinal: {B: 2, D: 5}
  rolling_resistance: 0
# Four times as stiff as the gym's, whose side force costs no speed at any slip angle.
axles:
  front: {wheel: {lateral_stiffness: 4}}
  rear: {wheel: {lateral_stiffness: 4.4}}
gains:
  vx: {kp: 10, ki: 0} # the gym's is 4.755 to speed up, and 19 to slow down
