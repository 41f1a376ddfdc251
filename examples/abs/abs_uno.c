/* The ABS on an Uno R3's ATmega328P, with no Arduino core. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/wdt.h>

#include "board.h"

static volatile uint8_t received[256], next_in, next_out; /* they wrap with the buffer */

ISR(USART_RX_vect) { received[next_in++] = UDR0; }

static void write_frame(const uint8_t *bytes, size_t count, void *unused) {
    (void)unused;
    while (count--) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *bytes++;
    }
}

/* Timer1 counts in steps of 4 us, and wraps after 262 ms. */
static uint32_t micros(void) {
    static uint32_t total;
    static uint16_t last;
    const uint16_t passed = TCNT1 - last;
    last += passed;
    return total += 4 * (uint32_t)passed;
}

int main(void) {
    wdt_enable(WDTO_60MS);
    TCCR1B = _BV(CS11) | _BV(CS10);
    UCSR0A = _BV(U2X0);
    UBRR0 = 16; /* 115200 baud at 16 MHz */
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
    sei();
    begin_link(micros());
    for (;;) {
        wdt_reset();
        while (next_out != next_in) vdsim_receive(&vdsim, received[next_out++], micros());
        vdsim_poll(&vdsim, micros());
    }
}
