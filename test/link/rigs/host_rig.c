/* The C library on this computer, driven by script.h: host_rig actuator|controller|named
 * Each answer ends with the five outputs and the five error counts. */
#define _POSIX_C_SOURCE 200809L
#include "plain_board.h"
#include "script.h"

enum { POLL_US = 1000 };

static vdsim_link link;
static vdsim_config config;
static uint32_t now_us;

static void write_frame(const uint8_t *bytes, size_t count, void *user) {
    (void)user;
    while (count--) script_put(*bytes++);
}

static void rig_run(const uint8_t *bytes, size_t count, uint32_t microseconds) {
    while (count--) vdsim_receive(&link, *bytes++, now_us);
    while (microseconds) {
        uint32_t step = microseconds < POLL_US ? microseconds : POLL_US;
        microseconds -= step;
        now_us += step;
        vdsim_poll(&link, now_us);
    }
}

static void rig_button(int held) { vdsim_stop_input(&link, held); }

static void rig_reboot(void) {
    now_us = 0;
    if (!vdsim_init(&link, &config, now_us)) abort();
}

static void rig_clock(uint32_t microseconds) { now_us = microseconds; }

static void rig_print_state(void) {
    const vdsim_errors *errors = &link.errors;
    for (int place = 0; place < VDSIM_CHANNELS; place++) printf(" %d", link.outputs[place]);
    printf(" %d %d %d %d %d", errors->too_long, errors->framing, errors->crc, errors->version,
           errors->content);
}

int main(int argc, char **argv) {
    config = plain_config(argc > 1 && !strcmp(argv[1], "controller"), &link, write_frame);
    if (argc > 1 && !strcmp(argv[1], "named")) make_named(&config);
    rig_reboot();
    return script_serve();
}
