// Controller in the loop: the board drives the simulated vehicle. It needs only the USB cable.
// Put your own law in control(). SPDX-License-Identifier: Apache-2.0
//
// Steering is pure pursuit towards the target heading, for a point that lies further ahead at
// speed. The pedals share one PI loop on speed. The gains are tuned for generic_sedan.

#include <vdsim_board.h>
#include <vdsim_link.h>

const unsigned long BAUD = 115200;
#ifdef ARDUINO_ARCH_ESP32  // whose pin 2 is often the LED
const uint8_t STOP_PIN = 4;  // a button to ground
#else
const uint8_t STOP_PIN = 2;
#endif

const float WHEELBASE = 2.7;            // m
const float LOOK_AHEAD = 4.0;           // m, at the least
const float LOOK_AHEAD_TIME = 0.8;      // s
const float SPEED_GAIN = 0.4;           // pedal travel for 1 m/s
const float SPEED_INTEGRAL_GAIN = 0.1;  // pedal travel for 1 m
const float INTEGRAL_LIMIT = 0.3;       // pedal travel
const float STANDSTILL = 0.045;         // m/s; a lower target means stop
const float HOLDING_BRAKE = 0.3;        // pedal travel

const vdsim_channel CHANNELS[] = {
    {VDSIM_STEER, -7854, 7854, VDSIM_HOLD},
    {VDSIM_THROTTLE, 0, 10000, 0},
    {VDSIM_BRAKE, 0, 10000, 10000},
};

vdsim_link vdsim;

float clamp(float value, float low, float high) { return constrain(value, low, high); }

float steering(float speed, float bearing) {
  bearing -= TWO_PI * floor(bearing / TWO_PI + 0.5);
  float look_ahead = fmax(LOOK_AHEAD, LOOK_AHEAD_TIME * speed);
  return atan(2 * WHEELBASE * sin(clamp(bearing, -HALF_PI, HALF_PI)) / look_ahead);
}

// Positive is throttle, negative is brake.
float pedal(float speed, float target, float dt) {
  static float integral;
  if (dt == 0 || target < STANDSTILL) integral = 0;
  if (target < STANDSTILL) return -clamp(SPEED_GAIN * fabs(speed), HOLDING_BRAKE, 1);
  float error = target - speed;
  float wanted = SPEED_GAIN * error + integral;
  if (fabs(wanted) < 1) {
    integral = clamp(integral + SPEED_INTEGRAL_GAIN * error * dt, -INTEGRAL_LIMIT, INTEGRAL_LIMIT);
  }
  return clamp(wanted, -1, 1);
}

void control(const vdsim_sensors *sensors, int16_t *commands, void *) {
  float speed = float(sensors->speed) / VDSIM_PER_SPEED;
  float target = float(sensors->target_speed) / VDSIM_PER_SPEED;
  float bearing = (float(sensors->target_heading) - sensors->heading) / VDSIM_PER_UNIT;
  float effort = pedal(speed, target, sensors->elapsed_us * 1e-6);
  commands[VDSIM_STEER] = lround(steering(speed, bearing) * VDSIM_PER_UNIT);
  commands[VDSIM_THROTTLE] = lround(fmax(effort, 0) * VDSIM_PER_UNIT);
  commands[VDSIM_BRAKE] = lround(fmax(-effort, 0) * VDSIM_PER_UNIT);
}

const vdsim_config CONFIG = {
    "SpeedHeading",      // name
    {1, 0, 0},           // firmware
    75,                  // watchdog_ms
    50,                  // report_period_ms
    3,                   // channel_count
    CHANNELS,            // channels
    vdsim_serial_write,  // write
    NULL,                // measure
    control,             // control
    NULL,                // user
    NULL,                // input_names
    NULL,                // output_names
    NULL,                // compute
};

void setup() {
  pinMode(STOP_PIN, INPUT_PULLUP);
#ifdef LED_BUILTIN
  pinMode(LED_BUILTIN, OUTPUT);
#endif
  Serial.begin(BAUD);
  vdsim_init(&vdsim, &CONFIG, micros());
  vdsim_watchdog_begin();
}

void loop() {
  vdsim_watchdog_feed();
  vdsim_stop_input(&vdsim, digitalRead(STOP_PIN) == LOW);
  for (int left = Serial.available(); left > 0; left--) {
    vdsim_receive(&vdsim, Serial.read(), micros());
  }
  vdsim_poll(&vdsim, micros());
#ifdef LED_BUILTIN
  digitalWrite(LED_BUILTIN, vdsim.state == VDSIM_ARMED ? HIGH : LOW);
#endif
}
