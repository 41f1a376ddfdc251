"""Each tutorial is followed in an empty folder: its files are saved, and its commands are run."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import VDSIM, require_launch, require_packages

TUTORIALS = Path(__file__).resolve().parents[2] / "docs" / "tutorials"
PRINTS = {
    "race_a_node": ("pass ego lap_time", "passes up to 0."),
    "test_an_ecu": ("pass ego speed", "was armed and in the loop"),
    "gate_in_ci": ("pass ego path_error", "FAIL ego path_error", "It failed.", "passes up to 0."),
    "gate_nav2": ("pass robot goal_distance", "caught", "passes up to 0."),
    "train_a_policy": ("generation 3", "pass ego lap_time", "s of network delay"),
}


@pytest.mark.parametrize("name", PRINTS)
def test_a_tutorial_works_as_it_is_written(name, ros):
    if name == "gate_nav2":
        require_packages("nav2_bt_navigator", "nav2_smac_planner")
        require_launch()
    script = [f'vdsim() {{ {shlex.join(VDSIM)} "$@"; }}', f'python() {{ {VDSIM[0]} "$@"; }}']
    page = (TUTORIALS / f"{name}.md").read_text()
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language == "sh":
            script.append(block)
        elif language != "text":
            (ros.folder / block.splitlines()[0].removeprefix("# ")).write_text(block)
    shell = ros.start("bash", "-e", "-c", "\n".join(script))
    assert shell.wait(1200) == 0, shell.output + shell.log
    printed = " ".join(shell.output.split())
    assert [words for words in PRINTS[name] if words not in printed] == [], shell.output


def test_the_example_of_a_policy_is_the_tutorials():
    page = (TUTORIALS / "train_a_policy.md").read_text()
    files = re.findall(r"(?ms)^```(?:python|yaml)\n# (\S+)\n(.*?)^```", page)
    folder = TUTORIALS.parents[1] / "examples" / "lidar_policy"
    assert [(folder / name).read_text().endswith(text) for name, text in files] == [True] * 4
