import pytest
from helpers import Sim, one_car

from vdsim_ros.core.errors import InputError

KEY = "vehicles.ego.turret.target"
TURRET = {"gun": "battle_cannon", "target": "east", "trigger": True, "unlock": True}
TARGETS = {"east": {"x": 900, "z": 20}, "north": {"y": 900, "z": 20}}


def test_a_turret_turns_to_another_simulated_target_and_each_shot_is_scored_on_its_own():
    sim = Sim(one_car({"turret": TURRET}, targets=TARGETS), "ego/shots")
    for target in ("north", "east"):
        sim.drive(6)
        assert sim.plant.simulation.equipment[0]["turret"].flying
        sim.plant.change({KEY: target})
    sim.drive(6)
    shots = [shot.positions() for shot in sim.seen["ego/shots"]]
    northward = [shot["y"] > 800 for shot in shots]
    assert all(shot["hit"] for shot in shots) and any(northward)
    assert not northward[0] and not northward[-1]


@pytest.mark.parametrize(
    ("first", "then", "words"),
    [
        ("east", "nort", "did you mean 'north'"),
        ("east", None, "in `targets`"),
        (None, "east", "cannot change"),
    ],
)
def test_only_a_target_of_the_scenario_can_be_chosen(first, then, words):
    plant = Sim(one_car({"turret": TURRET | {"target": first}}, targets=TARGETS)).plant
    with pytest.raises(InputError, match=words):
        plant.change({KEY: then})
