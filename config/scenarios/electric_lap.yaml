# The Formula Student car with two motors laps a track of cones, within its limits of power and energy.
schema: scenario_v1
world:
  track: cone_circuit
vehicles:
  ego:
    model: formula_student_2m
    actuator: {preset: actuator.formula_student}
    driver: {track: true, speed: 14}
checks:
  - {type: lap_time, laps: 1, max: 30}
  - {type: power, max: 80000}
  - {type: energy, max: 2.0e+5}
