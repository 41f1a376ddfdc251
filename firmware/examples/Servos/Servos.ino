// Actuator in the loop: up to five hobby servos with analogue position feedback, on an Uno R3.
// Wiring and calibration are in docs/hardware.md. SPDX-License-Identifier: Apache-2.0
//
// Timer1 makes the pulses, so do not combine this with the Servo library.

#ifndef __AVR__
#error "This sketch is for AVR boards such as the Uno R3. See Porting in docs/hardware.md."
#endif

#include <avr/wdt.h>
#include <util/atomic.h>
#include <vdsim_link.h>

const unsigned long BAUD = 115200;
const uint8_t STOP_PIN = 2;  // a button to ground
const uint8_t COUNT = 5;

// Ranges are in 1/10000 of a radian, or of a pedal's travel.
const vdsim_channel CHANNELS[COUNT] = {
    {VDSIM_STEER, -7854, 7854, VDSIM_HOLD},
    {VDSIM_THROTTLE, 0, 10000, 0},
    {VDSIM_BRAKE, 0, 10000, 10000},
    {VDSIM_AZIMUTH, -7854, 7854, VDSIM_HOLD},
    {VDSIM_ELEVATION, -7854, 7854, VDSIM_HOLD},
};

// The pulse, and the feedback reading, at each end of the range. These are guesses: measure yours.
struct Wiring {
  uint8_t pulse_pin, feedback_pin;
  int16_t low_us, high_us;
  int16_t low_reading, high_reading;
};
const Wiring WIRING[COUNT] = {
    {3, A0, 1000, 2000, 205, 818},
    {4, A1, 1000, 2000, 205, 818},
    {5, A2, 1000, 2000, 205, 818},
    {6, A3, 1000, 2000, 205, 818},
    {7, A4, 1000, 2000, 205, 818},
};

// The servos take turns, each in its own slot of a 20 ms frame.
const uint16_t TICKS_PER_US = F_CPU / 8 / 1000000;
const uint16_t SLOT_TICKS = 20000 / COUNT * TICKS_PER_US;
volatile uint16_t pulse_ticks[COUNT];  // 0: no pulse
volatile uint8_t slot;

ISR(TIMER1_COMPA_vect) {
  if (++slot == COUNT) slot = 0;
  if (pulse_ticks[slot]) {
    OCR1B = TCNT1 + pulse_ticks[slot];  // from now, however late this interrupt began
    digitalWrite(WIRING[slot].pulse_pin, HIGH);
  }
}

ISR(TIMER1_COMPB_vect) { digitalWrite(WIRING[slot].pulse_pin, LOW); }

int16_t positions[COUNT];
bool is_powered[COUNT];
vdsim_link vdsim;

void write_frame(const uint8_t *bytes, size_t count, void *) { Serial.write(bytes, count); }

int16_t measure(uint8_t place, void *) { return positions[place]; }

const vdsim_config CONFIG = {
    "Servos",     // name
    {1, 0, 0},    // firmware
    75,           // watchdog_ms: with one 20 ms frame, the safe pulse is out within 100 ms
    50,           // report_period_ms
    COUNT,        // channel_count
    CHANNELS,     // channels
    write_frame,  // write
    measure,      // measure
    NULL,         // control
    NULL,         // user
    NULL,         // input_names
    NULL,         // output_names
    NULL,         // compute
};

void sense(uint8_t place) {
  const Wiring &wiring = WIRING[place];
  long position = map(analogRead(wiring.feedback_pin), wiring.low_reading, wiring.high_reading,
                      CHANNELS[place].low, CHANNELS[place].high);
  positions[place] = constrain(position, -32767L, 32767L);
}

// Power-up moves nothing. A pedal gets pulses once it is armed, and a servo that holds once it has
// been told where to go.
void drive(uint8_t place) {
  const vdsim_channel &channel = CHANNELS[place];
  bool is_armed = vdsim.state == VDSIM_ARMED && bitRead(vdsim.selected, channel.number);
  if (bitRead(vdsim.commanded, channel.number) || (is_armed && channel.safe != VDSIM_HOLD)) {
    is_powered[place] = true;
  }
  if (!is_powered[place]) return;
  uint16_t ticks = map(vdsim.outputs[place], channel.low, channel.high,
                       WIRING[place].low_us * TICKS_PER_US, WIRING[place].high_us * TICKS_PER_US);
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { pulse_ticks[place] = ticks; }
}

void setup() {
  wdt_enable(WDTO_60MS);  // if loop() hangs, the reset ends the pulses
  pinMode(STOP_PIN, INPUT_PULLUP);
  for (uint8_t place = 0; place < COUNT; place++) pinMode(WIRING[place].pulse_pin, OUTPUT);
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS11);  // count to OCR1A, at an eighth of the clock
  OCR1A = SLOT_TICKS - 1;
  OCR1B = SLOT_TICKS / 2;
  TIMSK1 = _BV(OCIE1A) | _BV(OCIE1B);
  Serial.begin(BAUD);
  vdsim_init(&vdsim, &CONFIG, micros());
}

void loop() {
  static uint8_t place;
  wdt_reset();
  vdsim_stop_input(&vdsim, digitalRead(STOP_PIN) == LOW);
  // Only what has arrived by now, so that a flood of bytes cannot starve the rest.
  for (int left = Serial.available(); left > 0; left--) {
    vdsim_receive(&vdsim, Serial.read(), micros());
  }
  vdsim_poll(&vdsim, micros());
  sense(place);  // one a pass: a conversion takes 0.1 ms
  drive(place);
  place = (place + 1) % COUNT;
}
