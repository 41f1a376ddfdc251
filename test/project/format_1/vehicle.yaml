schema: vehicle_v1
base: generic_sedan
mass: 1650
axles:
  rear: {x: -1.6, wheel: {spring: 35000}}
