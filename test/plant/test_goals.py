"""What the plant and the monitor make of goals. Each test does the ROS host's part itself."""

import math

import pytest
from helpers import failures, one_car, vdsim, write_scenario

from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recording import Recording
from vdsim_ros.checks.monitor import Monitor
from vdsim_ros.core.errors import InputError
from vdsim_ros.run import runner
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.view import write_report

FORWARD, STAND = {"speed": 2.0, "steer": 0.0}, {"speed": 0.0, "steer": 0.0}


def goal(x, **more):
    return {"goal": {"x": x, "y": 0}, **more}


def scenario(*steps, **top):
    return one_car({"model": "f1tenth", "level": "K"}, steps=list(steps), **top)


class Trip:
    """Goals are accepted from `active_s` on. `law` commands, and `report` may end the open goal."""

    def __init__(self, given, active_s=0.0):
        self.active_s = active_s
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(runner, "refuse_what_needs_ros", lambda setup: None)
            setup = load_scenario(given | {"controllers": {"stack": {}}})
            self.runner = runner.Runner(setup, {"stack": lambda car: self.law()})
        self.plant = self.runner.plant

    @property
    def time(self):
        return self.plant.now / 1e9

    @property
    def ahead(self):
        open_goal = self.plant.steps.goals.open.get("ego")
        return open_goal and open_goal.params.x - self.plant.truth("ego").xy[0]

    def law(self):
        return None if self.ahead is None else FORWARD

    def report(self):
        return "" if self.ahead < 0.2 else None

    def tick(self):
        steps = self.plant.steps
        steps.delivered = steps.for_ros is not None and self.time >= self.active_s
        if self.ahead is not None and (failure := self.report()) is not None:
            steps.goals.answer("ego", failure)

    def run(self):
        return self.runner.run(self.tick)


def told(result):
    return {verdict.name: verdict for verdict in (*result.evidence, *result.checks)}


def test_goals_follow_each_other_and_silence_before_and_between_them_is_no_fault():
    checks = [{"type": f"goal_{key}", "max": 4} for key in ("distance", "heading", "time")]
    second = {"goal": {"x": 10, "y": 0.3, "yaw": 2 * math.pi - 0.4}, "after_s": 12}
    result = Trip(scenario(goal(4), second, checks=checks), active_s=15).run()
    found = told(result)
    assert result.passed and "nothing to do" in found["stack lateral commands"].message
    assert found["ego goal_distance"].value == pytest.approx(math.hypot(0.3, 0.2), abs=0.03)
    assert found["ego goal_heading"].value == pytest.approx(0.4)
    assert "the largest of 2 goals, at steps.1" in found["ego goal_heading"].message
    first_took = found["steps.1"].value - 12 - found["steps.0"].value
    assert first_took == pytest.approx(3.8 / 2, abs=0.3) and found["steps.0"].value == 15.01
    assert result.sim_time_s == pytest.approx(found["steps.1"].value + 2.2, abs=0.5)


def test_other_steps_act_while_a_goal_is_under_way_and_can_wait_for_its_end():
    steps = goal(6), {"name": "midway", "when": "ego.x > 3"}, {"when": "not ego.navigating"}
    found = told(Trip(scenario(*steps)).run())
    assert found["steps.2"].value - found["step midway"].value == pytest.approx(1.4, abs=0.1)
    assert found["steps.3"].value == found["steps.2"].value


def test_a_goal_that_is_only_claimed_fails_by_default():
    trip = Trip(scenario(goal(6)))
    trip.report = lambda: "" if trip.ahead < 3 else None
    assert list(failures(trip.run())) == ["ego goal_distance"]


@pytest.mark.parametrize(
    ("more", "top", "failure", "words"),
    [
        ({}, {}, "was given up by Nav2", "its goal was given up by Nav2 after 1"),
        ({"timeout_s": 2}, {}, None, "its goal timed out after 1.99 s"),
        ({}, {"duration_s": 2}, None, "its goal was not reached by the end"),
    ],
)
def test_a_goal_that_is_not_reached_fails_its_step_and_ends_the_run(more, top, failure, words):
    trip = Trip(scenario(goal(1), goal(60, **more), **top))
    began = {}

    def report():
        if 1 in (one.number for one in trip.plant.steps.goals.open.values()):
            return failure if trip.time > began.setdefault("at", trip.time) + 1 else None
        return Trip.report(trip)

    trip.report = report
    result = trip.run()
    assert not result.passed and words in told(result)["steps.1"].message
    assert result.sim_time_s < 3 and told(result)["steps.0"].passed


def test_a_stack_that_never_accepts_fails_with_what_was_awaited():
    result = Trip(scenario(goal(1, timeout_s=1)), active_s=9).run()
    assert "waited for Nav2 to accept a goal on navigate_to_pose" in told(result)["steps.0"].message
    assert not result.passed


@pytest.mark.parametrize(("last", "passes"), [(FORWARD, False), (STAND, True)])
def test_silence_during_a_goal_is_a_fault_unless_the_car_was_told_to_stand(last, passes):
    trip = Trip(scenario(goal(8)))
    trip.law = lambda: last if trip.time == 1 else None if 1 < trip.time < 4 else Trip.law(trip)
    result = trip.run()
    assert result.passed == passes and told(result)["steps.0"].passed


@pytest.mark.parametrize(("place", "passes"), [(7.9, False), (-1, True)])
def test_no_arrival_comes_of_a_move(place, passes):
    trip = Trip(scenario(goal(8)))

    def report():
        if trip.time == 1:
            trip.plant.move("ego", place, 0, 0)
        return Trip.report(trip)

    trip.report = report
    result = trip.run()
    assert result.passed == passes
    assert ("was moved toward it" in told(result)["steps.0"].message) != passes


@pytest.mark.parametrize(
    ("back", "yaw", "passes"), [(0.01, 1, False), (0.01, -1, True), (2, 1, True)]
)
def test_no_heading_comes_of_a_turn_by_hand(back, yaw, passes):
    trip = Trip(scenario({"goal": {"x": 4, "y": 0, "yaw": 1}}))

    def report():
        if trip.time == 1:
            trip.plant.move("ego", trip.plant.truth("ego").xy[0] - back, 0, yaw)
        return "" if trip.time > 1 else None

    trip.report = report
    assert told(trip.run())["steps.0"].passed == passes


def test_a_recorded_trip_resimulates_and_its_report_has_the_goals(tmp_path):
    fault = {"fault": {"type": "friction", "value": 0.5}, "when": "ego.x > 4", "timeout_s": 3}
    checks = [{"type": "goal_time", "max": 9}]
    steps = goal(2, timeout_s=3), goal(7, timeout_s=3), fault, {"after_s": 0.1, "end": True}
    trip = Trip(scenario(*steps, checks=checks), active_s=1)
    recording = Recording(tmp_path / "bag", trip.runner)
    assert trip.run().passed
    recording.close()
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]
    drawing = write_report(tmp_path / "bag", tmp_path / "page.html")["drawing"]
    places = [state["place"] for state in drawing["states"]["goal ego"]]
    assert places == [(2, 0, 0), None, (7, 0, 0), None]
    (dots,) = (chart for chart in drawing["charts"] if chart["title"] == "ego goal_time")
    assert len(dots["lines"][0]["v"]) == 2


@pytest.mark.parametrize(("first_s", "passes"), [(12.2, True), (13, False)])
def test_a_check_can_say_from_which_step_a_controller_owes_commands(first_s, passes):
    checks = [{"type": "commanded", "after": "go"}]
    trip = Trip(scenario({"name": "go", "after_s": 12}, checks=checks, duration_s=14))
    trip.law = lambda: FORWARD if trip.time >= first_s else None
    assert trip.run().passed == passes


@pytest.mark.parametrize(
    "checks",
    [
        [{"after": "go"}, {"after_s": 5}],
        [{"after": "go", "after_s": 4}, {"after": "next"}],
        [{"after": "late", "min": 0}],
        [{"after_s": 5, "min": 0}],
    ],
)
def test_the_earliest_start_counts_and_a_gap_that_is_allowed_later_gives_none(checks):
    steps = [{"name": "go", "after_s": 1}, {"name": "next", "after_s": 1}]
    checks = [{"type": "commanded", **check} for check in checks]
    given = scenario(*steps, {"name": "late", "after_s": 3}, checks=checks, duration_s=6)
    for first_s, passes in ((0, True), (4.9, False)):
        trip = Trip(given)
        trip.law = lambda trip=trip, first_s=first_s: FORWARD if trip.time >= first_s else None
        assert trip.run().passed == passes


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (one_car({"driver": {"path": "straight"}}, steps=[goal(1)]), "by its driver"),
        (scenario(goal(1), {"command": {"ego": {"speed": 1}}}), "by Nav2"),
        (scenario(goal(1, end=True)), "cannot act in the step that ends"),
        (scenario({"goal": {"x": 1}}), "steps.0.goal.y"),
        (scenario(checks=[{"type": "goal_time"}]), "needs a step with a `goal`"),
        (
            {
                "vehicles": {"a": {}, "b": {"start": {"y": 9}}},
                "steps": [{"goal": {"x": 1, "y": 0, "vehicle": name}} for name in "ab"],
            },
            "steps.1.goal.namespace: must be one for each vehicle",
        ),
    ],
)
def test_a_goal_that_cannot_work_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        Monitor(load_scenario(given), endless=False)


@pytest.mark.parametrize("command", [("run",), ("up", "--lockstep")])
def test_a_goal_needs_ros_nodes_and_no_lockstep(tmp_path, command):
    done = vdsim(*command, write_scenario(tmp_path, scenario(goal(1))))
    assert (
        done.returncode == 2 and "steps.0.goal" in done.stderr and "--virtual-time" in done.stderr
    )
