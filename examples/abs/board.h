/* What the two boards share: the ABS behind the link of firmware/. Each defines write_frame. */
#include "abs.h"
#include "vdsim_link.h"

static void write_frame(const uint8_t *bytes, size_t count, void *unused);

static vdsim_link vdsim;

static void begin_link(uint32_t now_us) {
    static vdsim_config config;
    config.name = "ABS";
    config.watchdog_ms = 75;
    config.report_period_ms = 50;
    config.write = write_frame;
    config.input_names = ABS_INPUT_NAMES;
    config.output_names = ABS_OUTPUT_NAMES;
    config.compute = abs_compute;
    vdsim_init(&vdsim, &config, now_us);
}
