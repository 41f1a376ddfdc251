"""The vehicle control unit (VCU) of the Formula Student AI car, as a protocol class.

It follows Hypermotive's ADS-DV Software Interface Specification 4.0: the five AI2VCU messages, the
seven VCU2AI messages, the handshake, the states and the four faults of its section 4. Arming the
link stands for both master switches, and the go signal comes as soon as the rules allow it. An
emergency stop fails the link, which brakes the car and fails the run. A reset is a power cycle.
"""

import math
from typing import Any

OFF, READY, DRIVING, EMERGENCY_BRAKE, FINISHED = range(1, 6)
SELECTED, MISSION_FINISHED = 1, 3
NEUTRAL, FORWARD = 0, 1
REQUESTS = ("AI2VCU_Status", "AI2VCU_Drive_F", "AI2VCU_Drive_R", "AI2VCU_Steer", "AI2VCU_Brake")
AXLES = {"front": ("FRONT", "F"), "rear": ("REAR", "R")}
WHEELS = {"FL": "front_left", "FR": "front_right", "RL": "rear_left", "RR": "rear_right"}
# Each fault's flag in VCU2AI_Status, with its SHUTDOWN_CAUSE.
CAUSES = {
    "AI_ESTOP_REQUEST": 1,
    "AI_COMMS_LOST": 6,
    "AUTONOMOUS_BRAKING_FAULT": 7,
    "MISSION_STATUS_FAULT": 8,
    "BRAKE_PLAUSIBILITY_FAULT": 11,
}
PERIOD_S = 0.01
MOST_STEER_DEG, MOST_TORQUE = 21.0, 195.0
STRAIGHT_DEG, STOPPED_RPM = 5.0, 10.0
RPM = 30 / math.pi
ROUNDING_S = 1e-6


class Vcu:
    """`brake_torque` (N m on a wheel at full pressure), `motor_ratio` and `pulses` are guesses."""

    def __init__(
        self,
        mission: str = "ACCELERATION",
        ready_s: float = 5.0,
        timeout_s: float = 0.1,
        brake_torque: float = 300.0,
        motor_ratio: float = 3.5,
        pulses: int = 20,
    ) -> None:
        self.mission, self.ready_s, self.timeout_s = mission, ready_s, timeout_s
        self.brake_torque, self.motor_ratio, self.pulses = brake_torque, motor_ratio, pulses
        self.state, self.fault, self.entered_at = OFF, "", 0.0
        self.requests: dict[str, float] = {}
        self.heard_at: dict[str, float] = {}
        self.handshake, self.handshake_at = 0, 0.0
        self.torques = dict.fromkeys(AXLES, 0.0)
        self.turns = dict.fromkeys(WHEELS, 0.0)
        self.ticked_at: float | None = None
        self.send_at = 0.0

    def receive(self, link: Any, frame: Any) -> None:
        messages = map(link.database.get_message_by_name, REQUESTS)
        message = next((one for one in messages if one.frame_id == frame.can_id), None)
        if message is None or frame.extended:
            return link.count("unknown")
        if len(frame.data) < message.length:
            return link.count("framing")
        values = message.decode(frame.data, decode_choices=False)
        for signal in message.signals:
            if (
                not signal.minimum - ROUNDING_S
                <= values[signal.name]
                <= signal.maximum + ROUNDING_S
            ):
                link.count("range")
                return link.fail(f"{signal.name} is out of range: {values[signal.name]:g}")
        self.requests |= values
        self.heard_at[message.name] = link.time_s
        link.heard(message.name, values)
        if values.get("HANDSHAKE") == self.handshake:
            self.handshake, self.handshake_at = 1 - self.handshake, link.time_s

    def tick(self, link: Any) -> None:
        signals, now = link.signals, link.time_s
        rpm = {key: RPM * abs(signals[f"{wheel}_wheel"]) for key, wheel in WHEELS.items()}
        for key in WHEELS:
            self.turns[key] += rpm[key] / 60 * (now - (self.ticked_at or now))
        self.ticked_at = now
        self.change_state(link, moving=max(rpm.values()) > STOPPED_RPM)
        if self.state == EMERGENCY_BRAKE:
            self.torques = dict.fromkeys(AXLES, 0.0)
            link.fail(f"emergency stop: {self.fault or 'the master switch was turned off'}")
        else:
            link.deliver(self.command(signals))
        if now >= self.send_at - ROUNDING_S:
            self.send_at = now + PERIOD_S
            self.report(link, rpm)

    def change_state(self, link: Any, moving: bool) -> None:
        asked, now, state = self.requests, link.time_s, self.state
        if state == OFF:
            if link.armed and not self.is_silent(now) and asked["MISSION_STATUS"] == SELECTED:
                state = READY
        elif state == EMERGENCY_BRAKE:
            return
        elif not link.armed:
            state = EMERGENCY_BRAKE if state == DRIVING else OFF
        elif fault := self.find_fault(now, moving):
            state, self.fault = EMERGENCY_BRAKE, fault
        elif state == READY:
            at_rest = not (
                self.wants_torque() or asked["STEER_REQUEST"] or asked["DIRECTION_REQUEST"]
            )
            straight = abs(math.degrees(link.signals["steer"])) < STRAIGHT_DEG
            if now - self.entered_at >= self.ready_s - ROUNDING_S and at_rest and straight:
                state = DRIVING
        elif state == DRIVING and asked["MISSION_STATUS"] == MISSION_FINISHED:
            state = FINISHED
        if state != self.state:
            self.state, self.entered_at = state, now

    def is_silent(self, now: float) -> bool:
        times = [self.handshake_at, *(self.heard_at.get(name, -math.inf) for name in REQUESTS)]
        return now - min(times) >= self.timeout_s - ROUNDING_S

    def wants_torque(self) -> bool:
        return any(self.requests[f"{axle}_AXLE_TRQ_REQUEST"] for axle, _ in AXLES.values())

    def find_fault(self, now: float, moving: bool) -> str:
        asked, driving = self.requests, self.state == DRIVING
        braking = asked["HYD_PRESS_F_REQ_pct"] or asked["HYD_PRESS_R_REQ_pct"]
        faults = {
            "AI_ESTOP_REQUEST": asked["ESTOP_REQUEST"],
            "AI_COMMS_LOST": self.is_silent(now),
            "MISSION_STATUS_FAULT": driving
            and moving
            and asked["MISSION_STATUS"] == MISSION_FINISHED,
            "AUTONOMOUS_BRAKING_FAULT": driving
            and moving
            and asked["DIRECTION_REQUEST"] == NEUTRAL,
            "BRAKE_PLAUSIBILITY_FAULT": driving and braking and self.wants_torque(),
        }
        return next((name for name, found in faults.items() if found), "")

    def command(self, signals: dict[str, float]) -> dict[str, float]:
        """A motor drives below its speed limit, and brakes above it. The change spans 50 rpm."""
        self.torques = dict.fromkeys(AXLES, 0.0)
        if self.state != DRIVING:
            return {"steer": 0.0, "throttle": 0.0, "brake": 1.0}
        asked = self.requests
        command = {"steer": math.radians(asked["STEER_REQUEST"])}
        for axle, (word, letter) in AXLES.items():
            wheels = [f"{axle}_left", f"{axle}_right"]
            motor_rpm = self.motor_ratio * RPM * sum(signals[f"{one}_wheel"] for one in wheels) / 2
            share = min(max((asked[f"{word}_MOTOR_SPEED_MAX"] - motor_rpm) / 50, -1.0), 1.0)
            if asked["DIRECTION_REQUEST"] == FORWARD:
                self.torques[axle] = share * asked[f"{word}_AXLE_TRQ_REQUEST"]
            for wheel in wheels:
                command[f"{wheel}_wheel"] = self.torques[axle] / 2
                pressure = asked[f"HYD_PRESS_{letter}_REQ_pct"] / 100
                command[f"{wheel}_brake"] = pressure * self.brake_torque
        return command

    def report(self, link: Any, rpm: dict[str, float]) -> None:
        asked, driving = self.requests, self.state == DRIVING
        status = {
            "HANDSHAKE": self.handshake,
            "AS_SWITCH_STATUS": link.armed or self.state == EMERGENCY_BRAKE,
            "TS_SWITCH_STATUS": link.armed or self.state == EMERGENCY_BRAKE,
            "GO_SIGNAL": driving,
            "STEERING_STATUS": driving,
            "AS_STATE": self.state,
            "AMI_STATE": self.mission,
        }
        if self.fault:
            status |= {self.fault: 1, "FAULT_STATUS": 1, "SHUTDOWN_CAUSE": CAUSES[self.fault]}
        send(link, "VCU2AI_Status", status)
        brakes = {"STATUS_BRK": 1, "STATUS_EBS": 3 if self.state == EMERGENCY_BRAKE else 2}
        for axle, (word, letter) in AXLES.items():
            request = f"{word}_AXLE_TRQ_REQUEST"
            drive = {f"{word}_AXLE_TRQ": self.torques[axle], f"{word}_AXLE_TRQ_MAX": MOST_TORQUE}
            send(link, f"VCU2AI_Drive_{letter}", {**drive, request: asked.get(request, 0)})
            pressure = asked.get(f"HYD_PRESS_{letter}_REQ_pct", 0)
            brakes[f"HYD_PRESS_{letter}_REQ_pct"] = pressure
            brakes[f"HYD_PRESS_{letter}_pct"] = pressure if driving else 100
        angle = min(max(math.degrees(link.signals["steer"]), -MOST_STEER_DEG), MOST_STEER_DEG)
        steer = {"ANGLE": angle, "ANGLE_REQUEST": asked.get("STEER_REQUEST", 0)}
        send(link, "VCU2AI_Steer", {**steer, "ANGLE_MAX": MOST_STEER_DEG})
        send(link, "VCU2AI_Brake", brakes)
        send(link, "VCU2AI_Speeds", {f"{key}_WHEEL_SPEED": min(rpm[key], 1250) for key in WHEELS})
        counts = {key: int(turns * self.pulses) % 2**16 for key, turns in self.turns.items()}
        send(link, "VCU2AI_Wheel_counts", {f"{key}_PULSE_COUNT": counts[key] for key in WHEELS})


def send(link: Any, name: str, values: dict[str, Any]) -> None:
    """The signals that are left out are zero."""
    message = link.database.get_message_by_name(name)
    zeros = {signal.name: 0 for signal in message.signals}
    link.send(message.encode(zeros | values, strict=False), message.frame_id)
