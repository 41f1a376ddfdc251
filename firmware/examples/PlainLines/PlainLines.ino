// A controller that only prints and parses lines. It uses no library, and builds for any Arduino.
// examples/links/plain_lines.yaml describes its messages. SPDX-License-Identifier: Apache-2.0
//
// It reads   S,speed,heading,target speed,target heading    in m/s and degrees,
// and prints C,steering angle,throttle,brake                in degrees and percent.

const float WHEELBASE = 2.7;        // m
const float LOOK_AHEAD = 4.0;       // m, at the least
const float LOOK_AHEAD_TIME = 0.8;  // s
const float SPEED_GAIN = 60;        // percent of a pedal for 1 m/s
const float HOLDING_BRAKE = 30;     // percent

char line[64];
uint8_t length;

// Reads the number after the next comma, and moves on. Returns false if there is none.
bool next_number(char *&cursor, float &number) {
  if (*cursor != ',') return false;
  char *start = cursor + 1;
  number = strtod(start, &cursor);
  return cursor != start;
}

void answer() {
  char *cursor = line + 1;
  float speed, heading, target_speed, target_heading;
  if (line[0] != 'S' || !next_number(cursor, speed) || !next_number(cursor, heading) ||
      !next_number(cursor, target_speed) || !next_number(cursor, target_heading)) {
    return;
  }
  float bearing = target_heading - heading;
  bearing -= 360 * floor(bearing / 360 + 0.5);
  bearing = constrain(bearing, -90, 90);
  float look_ahead = fmax(LOOK_AHEAD, LOOK_AHEAD_TIME * speed);
  float steer = degrees(atan(2 * WHEELBASE * sin(radians(bearing)) / look_ahead));
  float pedal = target_speed > 0 ? SPEED_GAIN * (target_speed - speed) : -HOLDING_BRAKE;
  pedal = constrain(pedal, -100, 100);

  Serial.print("C,");
  Serial.print(steer);
  Serial.print(',');
  Serial.print(fmax(pedal, 0), 0);
  Serial.print(',');
  Serial.println(fmax(-pedal, 0), 0);
}

void setup() {
  Serial.begin(115200);
  Serial.println("PlainLines is ready");
}

void loop() {
  int next = Serial.read();
  if (next == '\n') {
    line[length] = '\0';
    answer();
    length = 0;
  } else if (next >= 0 && length < sizeof line - 1) {
    line[length++] = next;
  }
}
