/* An Uno R3 under simavr, wired as docs/hardware.md says, with a servo on each pulse pin.
 *
 *     uno_rig FIRMWARE.elf          driven by script.h; each answer ends with the five pulse
 *                                   widths in microseconds, or 0 for a pin without pulses
 *     uno_rig FIRMWARE.elf GRACE    in real time; prints the terminal's path, and runs until its
 *                                   standard input closes
 *     uno_rig FIRMWARE.elf /PATH    the same on the terminal of a `pty:` port, until that closes
 *
 * When the host misses two heartbeats, the board's clock stands for up to GRACE milliseconds, so
 * that a test on a busy computer can outlast a stall. With 0 it runs on, as a real board does.
 *
 * libsimavr is under the GPL, so this is built for tests and never distributed as a binary.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pty.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "script.h"

enum { CYCLES_PER_US = 16, SLICE_US = 100, SLICES_PER_MS = 10, SUPPLY_MV = 5000 };
enum { SERVOS = 5, FIRST_PULSE_PIN = 3, STOP_PIN = 2, PULSE_GONE_US = 25000 };
enum { AVR_DATA_SPACE = 0x800000, US_PER_TIMER0_OVERFLOW = 1024, LONGEST_CATCH_UP_US = 5000 };
enum { TWO_HEARTBEATS_MS = 45 };
static const double SERVO_TAU_US = 40000;

typedef struct {
    avr_cycle_count_t rose, fell;
    double width_us, position_us;
} servo;

static avr_t *avr;
static elf_firmware_t firmware;
static servo servos[SERVOS];
static int button_held, terminal = -1;
static uint8_t to_board[1 << 16];
static uint16_t next_in, next_out; /* they wrap with the buffer */

static avr_irq_t *pin(int bit) { return avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('D'), bit); }
static avr_irq_t *uart(int line) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), line); }

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    const uint8_t byte = (uint8_t)value;
    (void)irq, (void)unused;
    if (terminal < 0) script_put(byte);
    else if (write(terminal, &byte, 1) < 0) return; /* nobody reads: lost, as on a wire */
}

static void on_edge(avr_irq_t *irq, uint32_t level, void *which) {
    servo *self = which;
    (void)irq;
    if (level) {
        self->rose = avr->cycle;
    } else if (self->rose > self->fell) {
        self->fell = avr->cycle;
        self->width_us = (double)(self->fell - self->rose) / CYCLES_PER_US;
    }
}

/* The potentiometer gives 1 V at a pulse of 1 ms, and 4 V at 2 ms. */
static void move_servos(void) {
    for (int i = 0; i < SERVOS; i++) {
        servo *self = &servos[i];
        if (avr->cycle - self->fell > PULSE_GONE_US * CYCLES_PER_US) self->width_us = 0;
        if (self->width_us) {
            self->position_us += (self->width_us - self->position_us) * SLICE_US / SERVO_TAU_US;
        }
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + i),
                      (uint32_t)lround(1000 + 3 * (self->position_us - 1000)));
    }
}

/* A byte a slice is just under what simavr takes at 115200 baud. */
static void run_slice(void) {
    const avr_cycle_count_t end = avr->cycle + SLICE_US * CYCLES_PER_US;
    if (next_out != next_in) avr_raise_irq(uart(UART_IRQ_INPUT), to_board[next_out++]);
    avr_raise_irq(pin(STOP_PIN), !button_held);
    move_servos();
    while (avr->cycle < end) {
        int state = avr_run(avr);
        if (state == cpu_Done || state == cpu_Crashed) exit(3);
    }
}

static void rig_run(const uint8_t *bytes, size_t count, uint32_t microseconds) {
    while (count--) to_board[next_in++] = *bytes++;
    for (uint32_t done = 0; done < microseconds; done += SLICE_US) run_slice();
}

static void rig_button(int held) {
    /* Without this, the pull-up wins whenever the firmware writes to the same port. */
    avr_ioport_external_t pull = {.name = 'D', .mask = 1 << STOP_PIN, .value = !held << STOP_PIN};
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('D'), &pull);
    button_held = held;
}

static void rig_reboot(void) {
    uint32_t flags = 0; /* no echo to the console, and no sleeping while the firmware polls */
    avr_reset(avr);
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_raise_irq(pin(STOP_PIN), 0); /* a reset clears the pin; the next slice makes an edge */
}

/* Arduino's micros() counts overflows of Timer0 in this variable. */
static void rig_clock(uint32_t microseconds) {
    const uint32_t overflows = microseconds / US_PER_TIMER0_OVERFLOW;
    for (uint32_t i = 0; i < firmware.symbolcount; i++) {
        if (strcmp(firmware.symbol[i]->symbol, "timer0_overflow_count")) continue;
        memcpy(avr->data + (firmware.symbol[i]->addr - AVR_DATA_SPACE), &overflows, 4);
    }
}

static void rig_print_state(void) {
    for (int i = 0; i < SERVOS; i++) printf(" %.1f", servos[i].width_us);
}

static int64_t wall_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

/* Time lost on a busy computer is not made up: a sprint would look like silence to the board. */
static int serve(int grace_ms, struct pollfd end) {
    struct pollfd host = {.fd = terminal, .events = POLLIN};
    int silent_ms = 0;
    for (int64_t due = wall_us(); poll(&end, 1, 0) == 0;) {
        uint8_t bytes[SLICES_PER_MS];
        ssize_t count = read(terminal, bytes, sizeof bytes);
        silent_ms = count > 0 ? 0 : silent_ms + 1;
        if (silent_ms == TWO_HEARTBEATS_MS) poll(&host, 1, grace_ms);
        rig_run(bytes, count > 0 ? (size_t)count : 0, SLICES_PER_MS * SLICE_US);
        due += SLICES_PER_MS * SLICE_US;
        int64_t ahead = due - wall_us();
        if (ahead > 0) usleep((useconds_t)ahead);
        if (ahead < -LONGEST_CATCH_UP_US) due = wall_us();
    }
    return 0;
}

static int serve_port(const char *path) {
    if ((terminal = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK)) < 0) return perror(path), 1;
    return serve(0, (struct pollfd){.fd = terminal});
}

static int serve_terminal(int grace_ms) {
    struct termios raw = {0};
    int far_end;
    /* A real board has a processor to itself. Come as near to that as we are allowed to. */
    setpriority(PRIO_PROCESS, 0, -10);
    cfmakeraw(&raw);
    if (openpty(&terminal, &far_end, NULL, &raw, NULL)) return 1;
    fcntl(terminal, F_SETFL, O_NONBLOCK);
    printf("%s\n", ttyname(far_end));
    fflush(stdout);
    return serve(grace_ms, (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN});
}

static void log_nothing(avr_t *unused, const int level, const char *format, va_list values) {
    (void)unused, (void)level, (void)format, (void)values;
}

int main(int argc, char **argv) {
    avr_global_logger_set(log_nothing);
    if (argc < 2 || elf_read_firmware(argv[1], &firmware)) return 2;
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    firmware.frequency = CYCLES_PER_US * 1000000;
    firmware.vcc = firmware.avcc = firmware.aref = SUPPLY_MV;
    avr_load_firmware(avr, &firmware);
    avr_irq_register_notify(uart(UART_IRQ_OUTPUT), on_byte, NULL);
    for (int i = 0; i < SERVOS; i++) {
        servos[i].position_us = 1500;
        avr_irq_register_notify(pin(FIRST_PULSE_PIN + i), on_edge, &servos[i]);
    }
    rig_reboot();
    rig_button(0);
    if (argc > 2 && argv[2][0] == '/') return serve_port(argv[2]);
    return argc > 2 ? serve_terminal(atoi(argv[2])) : script_serve();
}
