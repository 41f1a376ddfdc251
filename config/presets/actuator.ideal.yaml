# Every stage is off.
id: actuator.ideal
type: actuator
version: 1
schema: actuator_v1
body: {}
