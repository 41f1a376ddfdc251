# No errors.
id: sensors.ideal
type: sensors
version: 1
schema: sensors_v1
body: {}
