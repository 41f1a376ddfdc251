/* A libFuzzer target for the C library. benchmarks/link_fuzz.py builds and runs it.
 *
 * The input is a list of records: a flags byte, a length, and that many bytes. A record can ask
 * for good framing and a good CRC, so that the fuzzer gets past them to the messages. */
#include <stdlib.h>
#include <string.h>

#include "plain_board.h"

enum { SEAL = 1, BUTTON = 2, WAIT_SHIFT = 2, WAIT_US = 2000 };

static vdsim_link link;
static uint32_t now_us, spoke_us;

static void require(bool condition) {
    if (!condition) abort();
}

static void write_frame(const uint8_t *bytes, size_t count, void *user) {
    (void)user;
    require(count <= VDSIM_LONGEST_FRAME + 2 && bytes[0] == 0);
    require(memchr(bytes + 1, 0, count - 1) == bytes + count - 1);
}

static void send_sealed(const uint8_t *bytes, size_t count) {
    uint8_t body[256 + 3] = {0};
    unsigned crc = 0xFFFF;
    for (size_t at = 0; at < count; at++) {
        crc ^= (unsigned)(body[at] = bytes[at]) << 8;
        for (int bit = 0; bit < 8; bit++) crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xFFFF;
    }
    body[count] = (uint8_t)crc;
    body[count + 1] = (uint8_t)(crc >> 8);
    vdsim_receive(&link, 0, now_us);
    for (size_t at = 0; at <= count + 2; at++) {
        vdsim_receive(&link, (uint8_t)(strlen((char *)body + at) + 1), now_us);
        while (body[at]) vdsim_receive(&link, body[at++], now_us);
    }
    vdsim_receive(&link, 0, now_us);
}

static void check_outputs(const vdsim_config *config) {
    for (int place = 0; place < config->channel_count; place++) {
        const vdsim_channel *channel = &config->channels[place];
        const int16_t output = link.outputs[place];
        require(output >= channel->low && output <= channel->high);
        if (link.state == VDSIM_ARMED || channel->safe == VDSIM_HOLD) continue;
        require(output == channel->safe);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    vdsim_config config = plain_config(data[0] & 1, &link, write_frame);
    if ((data[0] & 3) == 3) make_named(&config);
    now_us = spoke_us = 0xFFFF0000u;
    require(vdsim_init(&link, &config, now_us));
    for (size_t at = 1; at + 2 <= size && at + 2 + data[at + 1] <= size; at += 2u + data[at + 1]) {
        const uint8_t flags = data[at], count = data[at + 1], *bytes = data + at + 2;
        vdsim_stop_input(&link, flags & BUTTON);
        if (flags & SEAL) {
            send_sealed(bytes, count);
        } else {
            for (size_t i = 0; i < count; i++) vdsim_receive(&link, bytes[i], now_us);
        }
        check_outputs(&config);
        if (count) spoke_us = now_us;
        now_us += (uint32_t)(flags >> WAIT_SHIFT) * WAIT_US;
        vdsim_poll(&link, now_us);
        check_outputs(&config);
        bool must_be_safe = (flags & BUTTON) || now_us - spoke_us >= config.watchdog_ms * 1000u;
        require(!must_be_safe || link.state != VDSIM_ARMED);
    }
    return 0;
}
