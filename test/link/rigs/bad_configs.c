/* Prints, for each way to get a vdsim_config wrong, whether the library took it and spoke. */
#include <stdio.h>

#include "plain_board.h"

static int spoke;

static void write_frame(const uint8_t *bytes, size_t count, void *user) {
    (void)bytes, (void)count, (void)user;
    spoke = 1;
}

#define TRY(change)                                                  \
    do {                                                             \
        vdsim_link link;                                             \
        vdsim_channel two[] = {PLAIN_CHANNELS[0], PLAIN_CHANNELS[1]}; \
        vdsim_config config = plain_config(false, &link, write_frame); \
        config.channels = two;                                       \
        config.channel_count = 2;                                    \
        change;                                                      \
        spoke = 0;                                                   \
        int taken = vdsim_init(&link, &config, 0);                   \
        vdsim_receive(&link, 1, 0);                                  \
        vdsim_stop_input(&link, true);                               \
        vdsim_poll(&link, 1000000);                                  \
        printf("%d%d %s\n", taken, spoke, #change);                  \
    } while (0)

int main(void) {
    TRY(config.name = "a name that is longer than the field");
    TRY(config.name = NULL);
    TRY(config.write = NULL);
    TRY(config.measure = NULL);
    TRY(config.control = plain_control);
    TRY(config.watchdog_ms = 0);
    TRY(config.watchdog_ms = 101);
    TRY(config.report_period_ms = 0);
    TRY(config.channel_count = 0);
    TRY(config.channel_count = 6);
    TRY(two[1].number = VDSIM_STEER);
    TRY(two[1].number = VDSIM_CHANNELS);
    TRY(two[0].low = 8000);
    TRY(two[1].safe = -1);
    TRY(config.compute = plain_compute);
    TRY((make_named(&config), config.channel_count = 1));
    TRY((make_named(&config), config.input_names = NULL));
    TRY((make_named(&config), config.input_names = "speed  heading"));
    TRY((make_named(&config), config.output_names = "brake "));
    TRY((make_named(&config), config.output_names = "a b c d e f g h i j k l"));
    return 0;
}
