# After ISO 7401: a steering step at 80 km/h, sized for about 4 m/s² of lateral acceleration.
schema: scenario_v1
duration_s: 12
vehicles:
  ego:
    level: L3
    start: {speed: 22.2}
    actuator: {steer: {rate_limit: 0.35}}
    driver: {commands: tables/step_steer.csv}
checks:
  - {type: response_time, max: 0.4, after_s: 7.5, until_s: 12}
  - {type: overshoot, max: 0.3, after_s: 7.5, until_s: 12}
  - {type: lateral_acceleration, after_s: 11}
  - {type: yaw_rate, name: turns left, min: 0.01, after_s: 11}
