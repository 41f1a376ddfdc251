/* The library on a bare Cortex-M3, with no Arduino core and no C library: Arm's MPS2 AN385 board,
 * as QEMU models it. It drives the vehicle. SPDX-License-Identifier: Apache-2.0
 *
 *     make -C firmware cortex_m
 *     qemu-system-arm -M mps2-an385 -display none -serial pty -kernel build/firmware/cortex_m.elf
 */
#include <string.h>

#include "vdsim_link.h"

#ifndef TICKS_PER_US /* More than the true 25 slows the board's clock, for a host that is busy. */
#define TICKS_PER_US 25
#endif

typedef struct {
    uint32_t data, state, control, interrupts, divider;
} uart;
typedef struct {
    uint32_t control, value, reload;
} timer;
typedef struct {
    uint32_t load, value, control, clear;
} watchdog;
typedef struct {
    uint32_t control, reload;
} systick;

#define UART ((volatile uart *)0x40004000)
#define TIMER ((volatile timer *)0x40000000)
#define WATCHDOG ((volatile watchdog *)0x40008000)
#define SYSTICK ((volatile systick *)0xE000E010)
#define ENABLE_INTERRUPTS (*(volatile uint32_t *)0xE000E100)

enum { TX_FULL = 1, RX_FULL = 2, TX_ON = 1, RX_ON = 2, RX_INTERRUPT_ON = 8, RX_INTERRUPT = 2 };
enum { CLOCK_HZ = 25000000, BAUD = 115200, RESET_US = 60000, WAKE_HZ = 500 };

/* ---- The board ---- */

static uint32_t microseconds(void) {
    static uint32_t counted, total;
    const uint32_t passed = (~TIMER->value - counted) / TICKS_PER_US;
    counted += passed * TICKS_PER_US;
    return total += passed;
}

static void write_frame(const uint8_t *bytes, size_t count, void *user) {
    (void)user;
    while (count--) {
        while (UART->state & TX_FULL) continue;
        UART->data = *bytes++;
    }
}

/* ---- The controller, in whole counts ---- */

static int16_t clamp(int32_t value, int32_t low, int32_t high) {
    return (int16_t)(value < low ? low : value > high ? high : value);
}

static void control(const vdsim_sensors *sensors, int16_t *commands, void *user) {
    const int32_t half_turn = 31416, wheelbase = 270, holding_brake = 3000; /* the second in cm */
    const int32_t look_ahead = clamp(sensors->speed * 8 / 10, 400, 30000);
    int32_t bearing = sensors->target_heading - sensors->heading;
    int32_t pedal = (sensors->target_speed - sensors->speed) * 60;
    (void)user;
    if (bearing > half_turn) bearing -= 2 * half_turn;
    if (bearing < -half_turn) bearing += 2 * half_turn;
    if (sensors->target_speed <= 0) pedal = -holding_brake;
    commands[VDSIM_STEER] = clamp(2 * wheelbase * bearing / look_ahead, -7854, 7854);
    commands[VDSIM_THROTTLE] = clamp(pedal, 0, VDSIM_PER_UNIT);
    commands[VDSIM_BRAKE] = clamp(-pedal, 0, VDSIM_PER_UNIT);
}

static const vdsim_channel CHANNELS[] = {
    {VDSIM_STEER, -7854, 7854, VDSIM_HOLD},
    {VDSIM_THROTTLE, 0, VDSIM_PER_UNIT, 0},
    {VDSIM_BRAKE, 0, VDSIM_PER_UNIT, VDSIM_PER_UNIT},
};

static const vdsim_config CONFIG = {
    .name = "Cortex-M3",
    .firmware = {1, 0, 0},
    .watchdog_ms = 100,
    .report_period_ms = 25,
    .channel_count = 3,
    .channels = CHANNELS,
    .write = write_frame,
    .control = control,
};

/* ---- From reset on ---- */

extern uint8_t bss_start[], bss_end[], stack_top[];

void reset(void) {
    static vdsim_link link;
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    TIMER->value = TIMER->reload = UINT32_MAX;
    TIMER->control = 1;
    UART->divider = CLOCK_HZ / BAUD;
    UART->control = TX_ON | RX_ON | RX_INTERRUPT_ON;
    ENABLE_INTERRUPTS = 1;
    SYSTICK->reload = CLOCK_HZ / WAKE_HZ;
    SYSTICK->control = 7; /* on, with its interrupt, from the core's clock */
    WATCHDOG->load = RESET_US / 2 * TICKS_PER_US;
    WATCHDOG->control = 3; /* it interrupts when it runs out, and resets the second time */
    vdsim_init(&link, &CONFIG, microseconds());
    for (;;) {
        WATCHDOG->clear = 1;
        if (UART->state & RX_FULL) vdsim_receive(&link, (uint8_t)UART->data, microseconds());
        vdsim_poll(&link, microseconds());
        __asm__ volatile("cpsid i");
        if (!(UART->state & RX_FULL)) __asm__ volatile("wfi");
        __asm__ volatile("cpsie i");
    }
}

static void wake(void) { UART->interrupts = RX_INTERRUPT; }

static void hang(void) {
    for (;;) continue;
}

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*handlers[16])(void);
} VECTORS = {stack_top, {reset, wake, hang, [14] = wake, wake}};

/* ---- All that the library needs of the C library ---- */

void *memset(void *to, int value, size_t count) {
    while (count--) ((uint8_t *)to)[count] = (uint8_t)value;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    while (count--) ((uint8_t *)to)[count] = ((const uint8_t *)from)[count];
    return to;
}

char *strchr(const char *text, int wanted) {
    while (*text && *text != wanted) text++;
    return *text == wanted ? (char *)text : NULL;
}

size_t strlen(const char *text) { return (size_t)(strchr(text, 0) - text); }
