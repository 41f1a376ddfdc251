/* The board's side of the vdsim_ros serial link. C99, no allocation, no clock and no UART of its
 * own. docs/protocol.md specifies the wire. SPDX-License-Identifier: Apache-2.0
 *
 * Describe the board in a vdsim_config, call vdsim_init once, and then, at least every 5 ms:
 *
 *     while (uart_has_byte()) vdsim_receive(&link, uart_byte(), microseconds());
 *     vdsim_stop_input(&link, button_is_down());
 *     vdsim_poll(&link, microseconds());
 *     for (i = 0; i < channel_count; i++) drive(i, link.outputs[i]);
 *
 * `outputs` is always fit to drive: within each channel's range, and at its safe value unless the
 * board is armed. A channel that holds has nothing to hold until it is `commanded`, so leave it
 * unpowered until then.
 * The clock may wrap. Make every call from one context, never from an interrupt.
 * The link's watchdog runs inside these calls, so guard the loop itself with the chip's watchdog.
 */
#ifndef VDSIM_LINK_H
#define VDSIM_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VDSIM_PROTOCOL_VERSION 1
#define VDSIM_LONGEST_FRAME 64 /* bytes between two zeros */
#define VDSIM_NAME_SIZE 12
#define VDSIM_LONGEST_WATCHDOG_MS 100
#define VDSIM_MOST_INPUTS 13
#define VDSIM_MOST_OUTPUTS 11

#define VDSIM_PER_UNIT 10000    /* counts in a radian, or in a pedal's full travel */
#define VDSIM_PER_SPEED 100     /* counts in 1 m/s */
#define VDSIM_PER_YAW_RATE 1000 /* counts in 1 rad/s */
#define VDSIM_HOLD (-32767 - 1) /* as a safe value: stay where last commanded */

enum { VDSIM_STEER, VDSIM_THROTTLE, VDSIM_BRAKE, VDSIM_AZIMUTH, VDSIM_ELEVATION, VDSIM_CHANNELS };

/* Only a fresh request from the host leads to VDSIM_ARMED. */
enum {
    VDSIM_DISARMED,
    VDSIM_ARMED,
    VDSIM_HOST_STOP,
    VDSIM_WATCHDOG_STOP,
    VDSIM_INPUT_STOP,
    VDSIM_INPUT_HELD
};

typedef struct {
    uint8_t number; /* VDSIM_STEER and so on; list them in rising order */
    int16_t low, high;
    int16_t safe; /* within the range, or VDSIM_HOLD */
} vdsim_channel;

/* What a controller is told each tick. Angles are counter-clockwise; headings are from east. */
typedef struct {
    uint32_t elapsed_us; /* simulated time since the last; 0 means: reset your integrators */
    int16_t speed, heading, yaw_rate;
    int16_t target_speed, target_heading;
} vdsim_sensors;

typedef struct {
    const char *name; /* the first VDSIM_NAME_SIZE characters are sent */
    uint8_t firmware[3];
    uint8_t watchdog_ms;      /* 1 to VDSIM_LONGEST_WATCHDOG_MS */
    uint8_t report_period_ms; /* 1 to 100; the board reports unasked after this much silence */
    uint8_t channel_count;
    const vdsim_channel *channels;

    /* Sends one whole frame. */
    void (*write)(const uint8_t *bytes, size_t count, void *user);
    /* Give exactly one of these two, or else `compute`. An actuator returns the position of channels[place]. A
     * controller, called only while armed, fills in one command for each of its channels. */
    int16_t (*measure)(uint8_t place, void *user);
    void (*control)(const vdsim_sensors *sensors, int16_t *commands, void *user);
    void *user;

    /* A controller or an assist with signals of its own choice has these three, and no channels.
     * The names are the scenario's hardware.inputs and hardware.outputs, with one space between
     * two, such as "asked_brake front_left_speed" and "active front_left_brake". Values are in SI
     * units and in that order. `compute` is called only while armed, with its last outputs, which
     * every stop sets to 0. `elapsed_us` is as in vdsim_sensors. */
    const char *input_names, *output_names;
    void (*compute)(const float *inputs, float *outputs, uint32_t elapsed_us, void *user);
} vdsim_config;

/* Dropped frames, by cause. The counts wrap. */
typedef struct {
    uint16_t too_long, framing, crc, version, content;
} vdsim_errors;

typedef struct {
    /* Read these; never write them. */
    int16_t outputs[VDSIM_CHANNELS]; /* in the order of config->channels */
    uint8_t state;
    uint8_t selected;  /* the host uses channel n if bit n is set */
    uint8_t commanded; /* likewise: channel n has had a command since power-up */
    vdsim_errors errors;

    /* Private. */
    const vdsim_config *config;
    uint32_t heard_us, spoke_us, sensors_us;
    uint16_t session, sequence, ack, lost;
    uint8_t stops, run, input_count, output_count;
    float results[VDSIM_MOST_OUTPUTS];
    bool has_sensors;
    uint8_t length;
    uint8_t frame[VDSIM_LONGEST_FRAME];
} vdsim_link;

/* Starts disarmed. `config` must outlive the link. Returns false if it breaks a rule above; the
 * link then stays disarmed and silent. */
bool vdsim_init(vdsim_link *link, const vdsim_config *config, uint32_t now_us);

/* Takes one byte from the host. The last byte of a good frame is answered at once. */
void vdsim_receive(vdsim_link *link, uint8_t byte, uint32_t now_us);

/* Runs the watchdog and the heartbeat. */
void vdsim_poll(vdsim_link *link, uint32_t now_us);

/* While `held`, the board is stopped and refuses to arm. Release does not arm it. */
void vdsim_stop_input(vdsim_link *link, bool held);

#ifdef __cplusplus
}
#endif
#endif
