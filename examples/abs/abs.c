/* Each wheel gets the torque that its tyre is seen to carry, corrected toward a set slip. */
#include "abs.h"

#include <math.h>
#include <string.h>

static const float FULL_TORQUE[4] = {3200, 3200, 1200, 1200}; /* N m, of the sedan's brakes */
static const float SLIP[4] = {0.14f, 0.14f, 0.06f, 0.06f};    /* the rear keeps grip to the side */
static const float WHEEL_INERTIA = 1.2f / 0.32f;              /* N m for each m/s^2 at the rim */
static const float VALVE_LAG_S = 0.04f, ROAD_LAG_S = 0.02f;
static const float GAIN = 90;           /* N m for each m/s of error */
static const float SPLIT_RATE = 500;    /* N m/s, so that the driver has time to steer against it */
static const float SPLIT = 600;         /* N m, between the front brakes at most */
static const float SLOWEST = 1.5f;      /* m/s, under which the rings say too little */

static struct {
    float speed, active_s;
    float wheel[4], valve[4], road[4];
} state;

static float follow(float value, float goal, float dt, float lag_s) {
    return value + (goal - value) * dt / (dt + lag_s);
}

/* No braked wheel is faster than the car. While they all slip, the accelerometer carries on. */
static void estimate_speed(const float *inputs, float dt) {
    state.speed = inputs[ABS_PEDAL] > 0 ? state.speed + inputs[ABS_ACCEL] * dt : 0;
    for (int i = 0; i < 4; i++) state.speed = fmaxf(state.speed, inputs[ABS_WHEEL_SPEED + i]);
}

static float torque_for_slip(int i, float wheel, float dt) {
    const float carried = state.valve[i] + WHEEL_INERTIA * (wheel - state.wheel[i]) / dt;
    state.road[i] = follow(state.road[i], carried, dt, ROAD_LAG_S);
    return fmaxf(state.road[i] + GAIN * (wheel - (1 - SLIP[i]) * state.speed), 0);
}

void abs_compute(const float *inputs, float *outputs, uint32_t elapsed_us, void *unused) {
    const float dt = (float)elapsed_us * 1e-6f, *wheels = inputs + ABS_WHEEL_SPEED;
    float *torques = outputs + ABS_TORQUE;
    int slips = 0;
    (void)unused;
    if (!elapsed_us) memset(&state, 0, sizeof state);
    estimate_speed(inputs, dt);
    for (int i = 0; i < 4; i++) {
        torques[i] = elapsed_us ? torque_for_slip(i, wheels[i], dt) : 0;
        slips |= wheels[i] < (1 - SLIP[i] / 2) * state.speed;
    }
    const int active = inputs[ABS_PEDAL] > 0 && state.speed > SLOWEST && (slips || state.active_s);
    state.active_s = active ? state.active_s + dt : 0;

    /* On a split road, the rear brakes stay alike and the front ones part slowly. */
    const float apart = fminf(SPLIT_RATE * state.active_s, SPLIT);
    const float front = fminf(torques[0], torques[1]) + apart;
    const float rear = fminf(torques[2], torques[3]);
    for (int i = 0; i < 4; i++) {
        const float asked = inputs[ABS_PEDAL] * FULL_TORQUE[i];
        torques[i] = active ? fminf(fminf(torques[i], i < 2 ? front : rear), asked) : asked;
        state.valve[i] = follow(state.valve[i], torques[i], dt, VALVE_LAG_S);
        state.wheel[i] = wheels[i];
    }
    outputs[ABS_ACTIVE] = (float)active;
}
