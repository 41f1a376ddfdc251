# A car with no driver on a track of cones, for you to drive from the live page:
#   vdsim run examples/drive.yaml --view
schema: scenario_v1
duration_s: 3600
world:
  track: cone_circuit
vehicles:
  ego:
    model: formula_student
    actuator: {preset: actuator.formula_student}
