# After FMVSS 126, coasting from 80 km/h. Steering starts at 1 s and ends at 2.93 s.
# Raise vehicles.ego.actuator.steer.gain for the larger amplitudes of the series.
schema: scenario_v1
duration_s: 5
vehicles:
  ego:
    level: L3
    start: {speed: 22.2}
    actuator: {steer: {gain: 2.2}}
    driver: {commands: tables/sine_with_dwell.csv}
checks:
  - {type: yaw_rate_ratio, name: yaw rate after 1 s, max: 0.35, after_s: 1, until_s: 3.93}
  - {type: yaw_rate_ratio, name: yaw rate after 1.75 s, max: 0.2, after_s: 1, until_s: 4.68}
  - {type: lateral_displacement, min: 1.83, after_s: 1, until_s: 2.07}
  - {type: yaw_rate, name: turns left first, min: 0.01, after_s: 1.3, until_s: 1.5}
