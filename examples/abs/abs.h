/* An anti-lock brake in plain C, as an example. It is not fit for a real vehicle. */
#ifndef ABS_H
#define ABS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The signals, in SI units. Wheels go front left, front right, rear left, rear right. */
enum { ABS_PEDAL, ABS_ACCEL, ABS_WHEEL_SPEED, ABS_INPUTS = ABS_WHEEL_SPEED + 4 };
enum { ABS_ACTIVE, ABS_TORQUE, ABS_OUTPUTS = ABS_TORQUE + 4 };
#define ABS_INPUT_NAMES \
    "asked_brake accel_x front_left_speed front_right_speed rear_left_speed rear_right_speed"
#define ABS_OUTPUT_NAMES "active front_left_brake front_right_brake rear_left_brake rear_right_brake"

/* One step. An `elapsed_us` of 0 starts afresh. It has the form of vdsim_config's `compute`. */
void abs_compute(const float *inputs, float *outputs, uint32_t elapsed_us, void *unused);

#ifdef __cplusplus
}
#endif
#endif
