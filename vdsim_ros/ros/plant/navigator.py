"""The client of Nav2's action NavigateToPose, by which steps send their goals.

It uses the action's three services, since rclpy's own client needs an executor.
"""

import importlib
import math
import time
import uuid
from typing import Any

from rclpy.node import Node

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.topics import MAP
from vdsim_ros.ros.wait_set import send_request, take_responses
from vdsim_ros.scenario.step_settings import GoalParams

_AGAIN_S = 0.5  # after a refusal, which is Nav2's answer until it is active
_UNANSWERED_S = 10.0  # the middleware can lose an answer to a client that it has just met
_SUCCEEDED, _CANCELED = 4, 5  # of action_msgs/GoalStatus


class Navigator:
    """Has one goal at a time. Call `send` until it is true, and then `result` until that is not None."""

    def __init__(self, node: Node, action: str) -> None:
        try:
            kinds = importlib.import_module("nav2_msgs.action").NavigateToPose.Impl
        except ImportError:
            raise SettingError("", "needs the package nav2_msgs, which comes with Nav2") from None
        self._send = node.create_client(kinds.SendGoalService, f"{action}/_action/send_goal")
        self._ask = node.create_client(kinds.GetResultService, f"{action}/_action/get_result")
        self._cancel = node.create_client(kinds.CancelGoalService, f"{action}/_action/cancel_goal")
        self._id: Any = None
        self._sending = self._asking = -1
        self._due = 0.0

    def send(self, goal: GoalParams) -> bool:
        """Whether Nav2 has accepted it."""
        if self._asking in dict(take_responses(self._ask)) and self._id is None:
            self._due = 0.0  # a cancelled one has ended
        if (answer := dict(take_responses(self._send)).get(self._sending)) is not None:
            self._due = 0.0 if answer.accepted else time.monotonic() + _AGAIN_S
            self._id = self._id if answer.accepted else None
            if answer.accepted:
                self._asking = send_request(self._ask, self._ask.srv_type.Request(goal_id=self._id))
                return True
        clients = (self._send, self._ask)
        if time.monotonic() >= self._due and all(one.service_is_ready() for one in clients):
            self._due = time.monotonic() + _UNANSWERED_S
            self._sending = send_request(self._send, self._request(goal))
        return False

    def result(self) -> str | None:
        """Once the goal has ended: why it failed, or nothing if Nav2 says that it has arrived."""
        if (answer := dict(take_responses(self._ask)).get(self._asking)) is None:
            return None
        self._id = None
        if answer.status in (_SUCCEEDED, _CANCELED):
            return "" if answer.status == _SUCCEEDED else "was cancelled"
        code, text = (getattr(answer.result, key, "") for key in ("error_code", "error_msg"))
        reason = ": ".join(filter(None, (code and f"error {code}", text)))
        return "was given up by Nav2" + f" ({reason})" * bool(reason)

    def cancel(self) -> None:
        """Take back any goal that has not ended. The next waits, or Nav2 might drop both."""
        self._sending, self._due = -1, 0.0
        if self._id is not None:
            request = self._cancel.srv_type.Request()
            request.goal_info.goal_id, self._id = self._id, None
            send_request(self._cancel, request)
            self._due = time.monotonic() + _UNANSWERED_S

    def _request(self, goal: GoalParams) -> Any:
        """Its stamp is zero, which stands for the latest transform."""
        request = self._send.srv_type.Request()
        request.goal_id.uuid = list(uuid.uuid4().bytes)
        self._id, pose = request.goal_id, request.goal.pose.pose
        request.goal.pose.header.frame_id = MAP
        pose.position.x, pose.position.y = goal.x, goal.y
        pose.orientation.z, pose.orientation.w = math.sin(goal.yaw / 2), math.cos(goal.yaw / 2)
        return request
