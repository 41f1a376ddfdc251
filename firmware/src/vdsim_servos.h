/* Pulses at 50 Hz for up to five hobby servos, on each core that vdsim_board.h knows. Include it in
 * one file only. SPDX-License-Identifier: Apache-2.0
 *
 *     vdsim_servo_pulse(place, pin, microseconds);
 *
 * `place` is from 0 to 4, and keeps its pin. A pin gets no pulse before its first call, and its first
 * pulse has the width that was asked for. On AVR this takes Timer1, as the Servo library would.
 */
#ifndef VDSIM_SERVOS_H
#define VDSIM_SERVOS_H

#include "vdsim_board.h"

const uint8_t VDSIM_SERVOS = 5;
const uint16_t VDSIM_FRAME_US = 20000, VDSIM_SHORTEST_US = 500, VDSIM_LONGEST_US = 2500;

#if defined(__AVR__)
#include <util/atomic.h>

/* The servos take turns, each in its own slot of the frame. */
const uint16_t VDSIM_TICKS_PER_US = F_CPU / 8 / 1000000;
static volatile uint16_t vdsim_ticks[VDSIM_SERVOS]; /* 0: no pulse */
static volatile uint8_t vdsim_pins[VDSIM_SERVOS], vdsim_slot;

ISR(TIMER1_COMPA_vect) {
    if (++vdsim_slot == VDSIM_SERVOS) vdsim_slot = 0;
    if (vdsim_ticks[vdsim_slot]) {
        OCR1B = TCNT1 + vdsim_ticks[vdsim_slot]; /* from now, however late this interrupt began */
        digitalWrite(vdsim_pins[vdsim_slot], HIGH);
    }
}

ISR(TIMER1_COMPB_vect) {
    if (vdsim_ticks[vdsim_slot]) digitalWrite(vdsim_pins[vdsim_slot], LOW);
}

static void vdsim_servo_change(uint8_t place, uint8_t, uint16_t us) {
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { vdsim_ticks[place] = us * VDSIM_TICKS_PER_US; }
}

static void vdsim_servo_start(uint8_t place, uint8_t pin, uint16_t us) {
    pinMode(vdsim_pins[place] = pin, OUTPUT);
    vdsim_servo_change(place, pin, us);
    if (TIMSK1 & _BV(OCIE1A)) return;
    TCCR1A = 0;
    TCCR1B = _BV(WGM12) | _BV(CS11); /* count to OCR1A, at an eighth of the clock */
    OCR1A = VDSIM_FRAME_US / VDSIM_SERVOS * VDSIM_TICKS_PER_US - 1;
    OCR1B = OCR1A / 2;
    TIFR1 = _BV(OCF1A) | _BV(OCF1B);
    TIMSK1 = _BV(OCIE1A) | _BV(OCIE1B);
}

#elif defined(ARDUINO_ARCH_ESP32)
const uint8_t VDSIM_DUTY_BITS = 14; /* the most that every ESP32 has */

static void vdsim_servo_change(uint8_t, uint8_t pin, uint16_t us) {
    ledcWrite(pin, ((uint32_t)us << VDSIM_DUTY_BITS) / VDSIM_FRAME_US);
}

static void vdsim_servo_start(uint8_t place, uint8_t pin, uint16_t us) {
    ledcAttach(pin, 1000000 / VDSIM_FRAME_US, VDSIM_DUTY_BITS);
    vdsim_servo_change(place, pin, us);
}

#else
#include <Servo.h>

static Servo vdsim_servos[VDSIM_SERVOS];

static void vdsim_servo_change(uint8_t place, uint8_t, uint16_t us) {
    vdsim_servos[place].writeMicroseconds(us);
}

static void vdsim_servo_start(uint8_t place, uint8_t pin, uint16_t us) {
#if defined(TEENSYDUINO) /* whose library starts at mid-travel, so it must not get to pulse yet */
    noInterrupts();
    vdsim_servos[place].attach(pin, VDSIM_SHORTEST_US, VDSIM_LONGEST_US);
    vdsim_servos[place].writeMicroseconds(us);
    interrupts();
#else
    vdsim_servos[place].attach(pin, VDSIM_SHORTEST_US, VDSIM_LONGEST_US, us);
    vdsim_servos[place].writeMicroseconds(us); /* STM32 takes under 544 there for degrees */
#endif
}
#endif

static void vdsim_servo_pulse(uint8_t place, uint8_t pin, long microseconds) {
    static uint16_t widths[VDSIM_SERVOS];
    const uint16_t us = constrain(microseconds, (long)VDSIM_SHORTEST_US, (long)VDSIM_LONGEST_US);
    if (us != widths[place]) (widths[place] ? vdsim_servo_change : vdsim_servo_start)(place, pin, us);
    widths[place] = us;
}

#endif
