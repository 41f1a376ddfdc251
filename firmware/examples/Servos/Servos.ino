// Actuator in the loop: up to five hobby servos with analogue position feedback.
// Wiring and calibration are in docs/hardware.md. SPDX-License-Identifier: Apache-2.0

#include <vdsim_link.h>
#include <vdsim_servos.h>

const unsigned long BAUD = 115200;

// Ranges are in 1/10000 of a radian, or of a pedal's travel.
const vdsim_channel CHANNELS[] = {
    {VDSIM_STEER, -7854, 7854, VDSIM_HOLD},
    {VDSIM_THROTTLE, 0, 10000, 0},
    {VDSIM_BRAKE, 0, 10000, 10000},
    {VDSIM_AZIMUTH, -7854, 7854, VDSIM_HOLD},
    {VDSIM_ELEVATION, -7854, 7854, VDSIM_HOLD},
};

// The pulse, and the feedback reading of 10 bits, at each end of the range. These are guesses:
// measure yours.
struct Travel {
  int16_t low_us, high_us;
  int16_t low_reading, high_reading;
};
const Travel TRAVEL[] = {
    {1000, 2000, 205, 818},
    {1000, 2000, 205, 818},
    {1000, 2000, 205, 818},
    {1000, 2000, 205, 818},
    {1000, 2000, 205, 818},
};

struct Wiring {
  uint8_t pulse_pin, feedback_pin;
};
#if defined(CONFIG_IDF_TARGET_ESP32)
const uint8_t STOP_PIN = 4;  // a button to ground
const Wiring WIRING[] = {{18, 32}, {19, 33}, {21, 34}, {22, 35}, {23, 36}};
#elif defined(ARDUINO_ARCH_ESP32)  // the S2, S3, C3 and C6 have these pins in common
const uint8_t STOP_PIN = 10;
const Wiring WIRING[] = {{5, 1}, {6, 3}, {7, 4}};
#elif defined(ARDUINO_ARCH_RP2040)  // a Pico has three analogue inputs
const uint8_t STOP_PIN = 2;
const Wiring WIRING[] = {{3, A0}, {4, A1}, {5, A2}};
#else
const uint8_t STOP_PIN = 2;
const Wiring WIRING[] = {{3, A0}, {4, A1}, {5, A2}, {6, A3}, {7, A4}};
#endif
const uint8_t COUNT = sizeof WIRING / sizeof *WIRING;

int16_t positions[COUNT];
bool is_powered[COUNT];
vdsim_link vdsim;

int16_t measure(uint8_t place, void *) { return positions[place]; }

const vdsim_config CONFIG = {
    "Servos",            // name
    {1, 0, 0},           // firmware
    75,                  // watchdog_ms: with one 20 ms frame, the safe pulse is out within 100 ms
    50,                  // report_period_ms
    COUNT,               // channel_count
    CHANNELS,            // channels
    vdsim_serial_write,  // write
    measure,             // measure
    NULL,                // control
    NULL,                // user
    NULL,                // input_names
    NULL,                // output_names
    NULL,                // compute
};

void sense(uint8_t place) {
  const Travel &travel = TRAVEL[place];
  long position = map(analogRead(WIRING[place].feedback_pin), travel.low_reading,
                      travel.high_reading, CHANNELS[place].low, CHANNELS[place].high);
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
  const Travel &travel = TRAVEL[place];
  long us = map(vdsim.outputs[place], channel.low, channel.high, travel.low_us, travel.high_us);
  vdsim_servo_pulse(place, WIRING[place].pulse_pin, us);
}

void setup() {
  pinMode(STOP_PIN, INPUT_PULLUP);
  for (uint8_t place = 0; place < COUNT; place++) pinMode(WIRING[place].pulse_pin, OUTPUT);
#ifndef __AVR__
  analogReadResolution(10);
#endif
  Serial.begin(BAUD);
  vdsim_init(&vdsim, &CONFIG, micros());
  vdsim_watchdog_begin();
}

void loop() {
  static uint8_t place;
  vdsim_watchdog_feed();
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
