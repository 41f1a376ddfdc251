/* Lets a test drive a board on the board's own time, one line at a time:
 *
 *     run MICROSECONDS [HEX]   send the bytes, and let the time pass
 *     button 0|1               release or hold the stop input
 *     reboot 0                 reset the board
 *     clock MICROSECONDS       set its clock
 *
 * The answer to each is a line: `x` and the board's bytes in hex, then numbers that the rig adds.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void rig_run(const uint8_t *bytes, size_t count, uint32_t microseconds);
static void rig_button(int held);
static void rig_reboot(void);
static void rig_clock(uint32_t microseconds);
static void rig_print_state(void);

static void script_put(uint8_t byte) {
    putchar("0123456789abcdef"[byte >> 4]);
    putchar("0123456789abcdef"[byte & 15]);
}

static int script_digit(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

static int script_serve(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        char *hex;
        uint32_t number = (uint32_t)strtoul(line + strcspn(line, " "), &hex, 10);
        putchar('x');
        if (!strncmp(line, "button", 6)) rig_button(number != 0);
        if (!strncmp(line, "reboot", 6)) rig_reboot();
        if (!strncmp(line, "clock", 5)) rig_clock(number);
        if (!strncmp(line, "run", 3)) {
            uint8_t *bytes = (uint8_t *)line; /* decoded over the text, which stays ahead */
            size_t count = 0;
            for (hex += strspn(hex, " "); *hex > ' '; hex += 2) {
                bytes[count++] = (uint8_t)(script_digit(hex[0]) << 4 | script_digit(hex[1]));
            }
            rig_run(bytes, count, number);
        }
        rig_print_state();
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    return 0;
}
