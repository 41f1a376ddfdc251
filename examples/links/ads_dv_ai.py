"""A small AI computer for the Formula Student AI car. It knows only python-can and the DBC.

    python ads_dv_ai.py DBC CHANNEL [--interface slcan] [--distance 20]

It selects the mission, waits for the go signal, drives straight on, stops, and reports that it has
finished. It prints each state of the car, and ends when the bus has been silent for a second.
"""

import argparse
import contextlib
import math

import can
import cantools

METRES_A_PULSE = math.tau * 0.23 / 20
REQUESTS = ("AI2VCU_Status", "AI2VCU_Drive_F", "AI2VCU_Drive_R", "AI2VCU_Steer", "AI2VCU_Brake")


def decide(car: dict, distance: float) -> dict:
    """The requests that are not zero, from all that the car has said."""
    state = car["AS_STATE"]
    asked = {"HANDSHAKE": car["HANDSHAKE"], "MISSION_STATUS": "SELECTED"}
    if state == "AS_FINISHED":
        asked["MISSION_STATUS"] = "FINISHED"
    elif state == "AS_DRIVING":
        asked |= {"MISSION_STATUS": "RUNNING", "DIRECTION_REQUEST": "FORWARD"}
        if car.get("FL_PULSE_COUNT", 0) * METRES_A_PULSE < distance:
            asked |= {"REAR_AXLE_TRQ_REQUEST": 190, "REAR_MOTOR_SPEED_MAX": 1200}
        else:
            asked |= {"HYD_PRESS_F_REQ_pct": 50, "HYD_PRESS_R_REQ_pct": 30}
            if not any(car[f"{wheel}_WHEEL_SPEED"] for wheel in ("FL", "FR", "RL", "RR")):
                asked["MISSION_STATUS"] = "FINISHED"
    return asked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dbc")
    parser.add_argument("channel")
    parser.add_argument("--interface", default="slcan")
    parser.add_argument("--distance", default=20.0, type=float, help="Metres before it brakes.")
    parser.add_argument("--freeze-at", type=float, help="Withhold the handshake from this rpm on.")
    options = parser.parse_args()
    database = cantools.database.load_file(options.dbc)
    known = {message.frame_id: message for message in database.messages}
    car: dict = {}
    state, frozen = None, None
    with can.Bus(options.channel, options.interface, bitrate=500_000, sleep_after_open=0) as bus:
        while frame := bus.recv(1 if car else None):
            if message := known.get(frame.arbitration_id):
                car |= message.decode(frame.data)
            if not message or message.name != "VCU2AI_Status":
                continue
            if car["AS_STATE"] != state:
                print(state := car["AS_STATE"], flush=True)
            asked = decide(car, options.distance)
            if frozen is None and car.get("FL_WHEEL_SPEED", 0) >= (options.freeze_at or math.inf):
                frozen = {"HANDSHAKE": asked["HANDSHAKE"]}
            asked |= frozen or {}
            for request in map(database.get_message_by_name, REQUESTS):
                data = request.encode({one.name: asked.get(one.name, 0) for one in request.signals})
                bus.send(
                    can.Message(arbitration_id=request.frame_id, data=data, is_extended_id=False)
                )


if __name__ == "__main__":
    # The second is what a closed port raises, when the simulator ends.
    with contextlib.suppress(KeyboardInterrupt, can.CanOperationError):
        main()
