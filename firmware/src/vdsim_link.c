/* SPDX-License-Identifier: Apache-2.0 */
#include "vdsim_link.h"

#include <string.h>

enum { HELLO = 0x01, HEARTBEAT, ARM, STOP, SETPOINT, SENSORS, INPUTS, INFO = 0x81, REPORT };
enum { HEADER_SIZE = 4, CRC_SIZE = 2, HELLO_SIZE = 3, ARM_SIZE = 3, SENSORS_SIZE = 15 };
enum { TIME_SIZE = 5, FLOAT_SIZE = 4, NAMED_MODE = 2, LONGEST_REPORT_PERIOD_MS = 100 };

/* CRC-16/CCITT-FALSE, a byte at a time without a table. */
static uint16_t add_to_crc(uint16_t crc, const uint8_t *bytes, size_t count) {
    while (count--) {
        unsigned x = ((unsigned)crc >> 8) ^ *bytes++;
        x ^= x >> 4;
        crc = (uint16_t)(((unsigned)crc << 8) ^ (x << 12) ^ (x << 5) ^ x);
    }
    return crc;
}

static uint16_t crc16(const uint8_t *bytes, uint8_t count) {
    return add_to_crc(0xFFFF, bytes, count);
}

static uint16_t crc_of_names(const vdsim_config *config) {
    const char *const parts[] = {config->input_names, ">", config->output_names};
    uint16_t crc = 0xFFFF;
    for (uint8_t i = 0; i < 3; i++) {
        crc = add_to_crc(crc, (const uint8_t *)parts[i], strlen(parts[i]));
    }
    return crc;
}

static uint16_t get16(const uint8_t *at) { return (uint16_t)(at[0] | (unsigned)at[1] << 8); }

static uint32_t get32(const uint8_t *at) { return get16(at) | (uint32_t)get16(at + 2) << 16; }

static int16_t get_signed(const uint8_t *at) {
    uint16_t bits = get16(at);
    return (int16_t)(bits < 0x8000u ? (int32_t)bits : (int32_t)bits - 0x10000L);
}

static bool is_selected(const vdsim_link *link, uint8_t place) {
    return (link->selected >> link->config->channels[place].number) & 1;
}

/* ---- Sending ---- */

enum { BODY_START = 2 }; /* after the opening zero and the first COBS code */

typedef struct {
    uint8_t bytes[VDSIM_LONGEST_FRAME + 2];
    uint8_t length;
} writer;

static void put8(writer *out, uint8_t value) { out->bytes[out->length++] = value; }

static void put16(writer *out, uint16_t value) {
    put8(out, (uint8_t)value);
    put8(out, (uint8_t)(value >> 8));
}

static void put32(writer *out, uint32_t value) {
    put16(out, (uint16_t)value);
    put16(out, (uint16_t)(value >> 16));
}

static void begin_frame(vdsim_link *link, writer *out, uint8_t kind) {
    out->length = 0;
    put16(out, 0);
    put8(out, VDSIM_PROTOCOL_VERSION);
    put8(out, kind);
    put16(out, ++link->sequence);
    put16(out, link->session);
}

/* COBS in place: each zero becomes the distance to the next. */
static void send_frame(vdsim_link *link, writer *out, uint32_t now_us) {
    uint8_t code_at = BODY_START - 1;
    put16(out, crc16(out->bytes + BODY_START, (uint8_t)(out->length - BODY_START)));
    put8(out, 0);
    for (uint8_t at = BODY_START; at < out->length; at++) {
        if (out->bytes[at] == 0) {
            out->bytes[code_at] = (uint8_t)(at - code_at);
            code_at = at;
        }
    }
    link->spoke_us = now_us;
    link->config->write(out->bytes, out->length, link->config->user);
}

static void send_info(vdsim_link *link, uint32_t now_us) {
    const vdsim_config *config = link->config;
    const char *name = config->name;
    writer out;
    begin_frame(link, &out, INFO);
    put8(&out, (uint8_t)(config->compute ? NAMED_MODE : config->control != NULL));
    put8(&out, config->watchdog_ms);
    for (uint8_t i = 0; i < sizeof config->firmware; i++) put8(&out, config->firmware[i]);
    for (uint8_t i = 0; i < VDSIM_NAME_SIZE; i++) put8(&out, (uint8_t)(*name ? *name++ : 0));
    for (uint8_t place = 0; place < config->channel_count; place++) {
        const vdsim_channel *channel = &config->channels[place];
        put8(&out, channel->number);
        put16(&out, (uint16_t)channel->low);
        put16(&out, (uint16_t)channel->high);
        put16(&out, (uint16_t)channel->safe);
    }
    if (config->compute) {
        put8(&out, link->input_count);
        put8(&out, link->output_count);
        put16(&out, crc_of_names(config));
    }
    send_frame(link, &out, now_us);
}

static void send_report(vdsim_link *link, uint32_t now_us) {
    const vdsim_config *config = link->config;
    writer out;
    begin_frame(link, &out, REPORT);
    put32(&out, now_us);
    put16(&out, link->ack);
    put16(&out, link->lost);
    put8(&out, link->state);
    put8(&out, link->stops);
    for (uint8_t place = 0; place < config->channel_count; place++) {
        if (!is_selected(link, place)) continue;
        put16(&out, (uint16_t)(config->measure ? config->measure(place, config->user)
                                               : link->outputs[place]));
    }
    for (uint8_t place = 0; place < link->output_count; place++) {
        uint32_t bits;
        memcpy(&bits, &link->results[place], FLOAT_SIZE);
        put32(&out, bits);
    }
    send_frame(link, &out, now_us);
}

/* ---- Outputs and stops ---- */

static void set_output(vdsim_link *link, uint8_t place, int16_t value) {
    const vdsim_channel *channel = &link->config->channels[place];
    if (value < channel->low) value = channel->low;
    if (value > channel->high) value = channel->high;
    link->outputs[place] = value;
}

static void go_safe(vdsim_link *link) {
    link->has_sensors = false;
    memset(link->results, 0, sizeof link->results);
    for (uint8_t place = 0; place < link->config->channel_count; place++) {
        int16_t safe = link->config->channels[place].safe;
        if (safe != VDSIM_HOLD) set_output(link, place, safe);
    }
}

/* Counting the stop is what latches it: an arm request must quote the current count. */
static void stop(vdsim_link *link, uint8_t state) {
    if (link->state != VDSIM_INPUT_HELD) link->state = state;
    link->stops++;
    go_safe(link);
}

static void run_watchdog(vdsim_link *link, uint32_t now_us) {
    uint32_t silence_us = now_us - link->heard_us;
    if (link->state == VDSIM_ARMED && silence_us >= (uint32_t)link->config->watchdog_ms * 1000u) {
        stop(link, VDSIM_WATCHDOG_STOP);
    }
}

/* ---- Messages from the host ---- */

static void take_hello(vdsim_link *link, const uint8_t *payload) {
    if (get16(payload) == link->session) return;
    if (link->state == VDSIM_ARMED) stop(link, VDSIM_HOST_STOP);
    link->session = get16(payload);
    link->selected = payload[2];
    link->lost = 0;
}

static void take_arm(vdsim_link *link, const uint8_t *payload) {
    bool is_fresh = link->session && get16(payload) == link->session && payload[2] == link->stops;
    if (is_fresh && link->state != VDSIM_INPUT_HELD) link->state = VDSIM_ARMED;
}

static void take_setpoint(vdsim_link *link, const uint8_t *payload) {
    for (uint8_t place = 0; place < link->config->channel_count; place++) {
        if (!is_selected(link, place)) continue;
        set_output(link, place, get_signed(payload));
        payload += 2;
    }
    link->commanded |= link->selected;
}

/* The simulated time since the last readings, or 0 if these are the first of a run. */
static uint32_t take_time(vdsim_link *link, const uint8_t *payload) {
    const bool goes_on = link->has_sensors && payload[0] == link->run;
    const uint32_t before_us = link->sensors_us;
    link->has_sensors = true;
    link->run = payload[0];
    link->sensors_us = get32(payload + 1);
    return goes_on ? link->sensors_us - before_us : 0;
}

static void take_inputs(vdsim_link *link, const uint8_t *payload) {
    float inputs[VDSIM_MOST_INPUTS];
    for (uint8_t place = 0; place < link->input_count; place++) {
        const uint32_t bits = get32(payload + TIME_SIZE + FLOAT_SIZE * place);
        memcpy(&inputs[place], &bits, FLOAT_SIZE);
    }
    link->config->compute(inputs, link->results, take_time(link, payload), link->config->user);
}

static void take_sensors(vdsim_link *link, const uint8_t *payload) {
    const vdsim_sensors sensors = {
        .elapsed_us = take_time(link, payload),
        .speed = get_signed(payload + 5),
        .heading = get_signed(payload + 7),
        .yaw_rate = get_signed(payload + 9),
        .target_speed = get_signed(payload + 11),
        .target_heading = get_signed(payload + 13),
    };
    int16_t commands[VDSIM_CHANNELS];
    memcpy(commands, link->outputs, sizeof commands);
    link->config->control(&sensors, commands, link->config->user);
    for (uint8_t place = 0; place < link->config->channel_count; place++) {
        if (is_selected(link, place)) set_output(link, place, commands[place]);
    }
    link->commanded |= link->selected;
}

static bool is_well_formed(const vdsim_link *link, uint8_t kind, const uint8_t *payload,
                           uint8_t size) {
    uint8_t setpoint_size = 0;
    switch (kind) {
    case HELLO: return size == HELLO_SIZE && get16(payload) != 0;
    case ARM: return size == ARM_SIZE;
    case HEARTBEAT:
    case STOP: return size == 0;
    case SENSORS: return link->config->control && size == SENSORS_SIZE;
    case INPUTS: return link->config->compute && size == TIME_SIZE + FLOAT_SIZE * link->input_count;
    case SETPOINT:
        for (uint8_t place = 0; place < link->config->channel_count; place++) {
            if (is_selected(link, place)) setpoint_size = (uint8_t)(setpoint_size + 2);
        }
        return link->config->measure && size == setpoint_size;
    default: return false;
    }
}

static void take_message(vdsim_link *link, const uint8_t *body, uint32_t now_us) {
    const uint8_t kind = body[1], *payload = body + HEADER_SIZE;
    const uint16_t sequence = get16(body + 2);
    const uint16_t missing = (uint16_t)(sequence - link->ack - 1u);
    run_watchdog(link, now_us); /* first, so that a late frame cannot rescue the session */
    if (missing < 0x8000u) link->lost = (uint16_t)(link->lost + missing);
    link->ack = sequence;
    link->heard_us = now_us;
    if (kind == HELLO) {
        take_hello(link, payload);
        send_info(link, now_us);
        return;
    }
    if (kind == ARM) take_arm(link, payload);
    if (kind == STOP) stop(link, VDSIM_HOST_STOP);
    if (kind == SETPOINT && link->state == VDSIM_ARMED) take_setpoint(link, payload);
    if (kind == SENSORS && link->state == VDSIM_ARMED) take_sensors(link, payload);
    if (kind == INPUTS && link->state == VDSIM_ARMED) take_inputs(link, payload);
    send_report(link, now_us);
}

/* ---- Receiving ---- */

/* Undoes COBS in place, which leaves the body at frame + 1. */
static bool unstuff(uint8_t *frame, uint8_t length) {
    unsigned at = 0;
    while (at < length) {
        uint8_t distance = frame[at];
        frame[at] = 0;
        at += distance;
    }
    return at == length;
}

static void take_frame(vdsim_link *link, uint8_t length, uint32_t now_us) {
    const uint8_t *body = link->frame + 1;
    const uint8_t size = (uint8_t)(length - 1 - CRC_SIZE);
    if (length > VDSIM_LONGEST_FRAME) {
        link->errors.too_long++;
    } else if (length < 1 + HEADER_SIZE + CRC_SIZE || !unstuff(link->frame, length)) {
        link->errors.framing++;
    } else if (crc16(body, size) != get16(body + size)) {
        link->errors.crc++;
    } else if (body[0] != VDSIM_PROTOCOL_VERSION) {
        link->errors.version++;
    } else if (!is_well_formed(link, body[1], body + HEADER_SIZE, (uint8_t)(size - HEADER_SIZE))) {
        link->errors.content++;
    } else {
        take_message(link, body, now_us);
    }
}

/* How many names there are, or 0 if there are too many or one is empty. */
static uint8_t count_names(const char *names, uint8_t most) {
    uint8_t count = 0;
    for (; names; names = strchr(names, ' ')) {
        names += count > 0;
        if (*names == ' ' || !*names || ++count > most) return 0;
    }
    return count;
}

static bool is_valid(const vdsim_config *config) {
    if (!config || !config->name || !config->write) return false;
    if (!config->measure + !config->control + !config->compute != 2) return false;
    if (config->watchdog_ms < 1 || config->watchdog_ms > VDSIM_LONGEST_WATCHDOG_MS) return false;
    if (config->report_period_ms < 1 || config->report_period_ms > LONGEST_REPORT_PERIOD_MS) {
        return false;
    }
    if (config->compute) {
        return !config->channel_count && count_names(config->input_names, VDSIM_MOST_INPUTS) &&
               count_names(config->output_names, VDSIM_MOST_OUTPUTS);
    }
    if (!config->channels) return false;
    if (config->channel_count < 1 || config->channel_count > VDSIM_CHANNELS) return false;
    for (uint8_t place = 0; place < config->channel_count; place++) {
        const vdsim_channel *channel = &config->channels[place];
        bool safe_in_range = channel->safe >= channel->low && channel->safe <= channel->high;
        if (channel->number >= VDSIM_CHANNELS || channel->low > channel->high) return false;
        if (place > 0 && channel->number <= config->channels[place - 1].number) return false;
        if (channel->safe != VDSIM_HOLD && !safe_in_range) return false;
    }
    return true;
}

/* ---- Public ---- */

bool vdsim_init(vdsim_link *link, const vdsim_config *config, uint32_t now_us) {
    memset(link, 0, sizeof *link);
    if (!is_valid(config)) return false;
    link->config = config;
    link->spoke_us = now_us;
    if (config->compute) {
        link->input_count = count_names(config->input_names, VDSIM_MOST_INPUTS);
        link->output_count = count_names(config->output_names, VDSIM_MOST_OUTPUTS);
    }
    for (uint8_t place = 0; place < config->channel_count; place++) set_output(link, place, 0);
    go_safe(link);
    return true;
}

void vdsim_receive(vdsim_link *link, uint8_t byte, uint32_t now_us) {
    const uint8_t length = link->length;
    if (!link->config) return;
    if (byte == 0) {
        link->length = 0;
        if (length) take_frame(link, length, now_us);
    } else if (length <= VDSIM_LONGEST_FRAME) { /* one more than fits marks it as too long */
        if (length < VDSIM_LONGEST_FRAME) link->frame[length] = byte;
        link->length++;
    }
}

void vdsim_poll(vdsim_link *link, uint32_t now_us) {
    if (!link->config) return;
    run_watchdog(link, now_us);
    if (now_us - link->spoke_us >= (uint32_t)link->config->report_period_ms * 1000u) {
        send_report(link, now_us);
    }
}

void vdsim_stop_input(vdsim_link *link, bool held) {
    if (!link->config) return;
    if (held && link->state != VDSIM_INPUT_HELD) stop(link, VDSIM_INPUT_HELD);
    if (!held && link->state == VDSIM_INPUT_HELD) link->state = VDSIM_INPUT_STOP;
}
