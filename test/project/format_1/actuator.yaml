id: actuator.stored
type: actuator
version: 1
schema: actuator_v1
body:
  steer: {tau_s: 0.05}
