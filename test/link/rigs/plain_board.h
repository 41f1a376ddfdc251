/* The simplest boards on the C library. The actuator is always exactly where it was told to be.
 * The controller answers with its inputs, so that a test can see what it was given. */
#include "vdsim_link.h"

static const vdsim_channel PLAIN_CHANNELS[] = {
    {VDSIM_STEER, -7854, 7854, VDSIM_HOLD},     {VDSIM_THROTTLE, 0, 10000, 0},
    {VDSIM_BRAKE, 0, 10000, 10000},             {VDSIM_AZIMUTH, -7854, 7854, VDSIM_HOLD},
    {VDSIM_ELEVATION, -7854, 7854, VDSIM_HOLD},
};

static int16_t plain_measure(uint8_t place, void *link) {
    return ((vdsim_link *)link)->outputs[place];
}

static void plain_control(const vdsim_sensors *sensors, int16_t *commands, void *link) {
    (void)link;
    commands[VDSIM_STEER] = (int16_t)(sensors->target_heading / 2 - sensors->heading / 2);
    commands[VDSIM_THROTTLE] = (int16_t)(sensors->target_speed / 2 - sensors->speed / 2);
    commands[VDSIM_BRAKE] = (int16_t)(sensors->elapsed_us % 5000 + (sensors->yaw_rate & 0xFFF));
}

static vdsim_config plain_config(bool controls, vdsim_link *link,
                                 void (*write)(const uint8_t *, size_t, void *)) {
    vdsim_config config = {
        .name = "plain",
        .firmware = {1, 0, 0},
        .watchdog_ms = 75,
        .report_period_ms = 50,
        .channel_count = controls ? 3 : 5,
        .channels = PLAIN_CHANNELS,
        .write = write,
        .measure = controls ? NULL : plain_measure,
        .control = controls ? plain_control : NULL,
        .user = link,
    };
    return config;
}

/* An assist that adds to what the driver asks of the brake, once that is something. */
static inline void plain_compute(const float *inputs, float *outputs, uint32_t elapsed_us, void *link) {
    (void)link, (void)elapsed_us;
    outputs[0] = inputs[0] > 0;
    outputs[1] = inputs[0] + inputs[1] / 32;
}

static inline void make_named(vdsim_config *config) {
    config->channel_count = 0;
    config->measure = NULL;
    config->control = NULL;
    config->input_names = "asked_brake speed";
    config->output_names = "active brake";
    config->compute = plain_compute;
}
