"""The `sh` examples of the two manuals, in order. `console` ones need ROS or outside data."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from vdsim_ros.cli.main import vdsim

DOCS = Path(__file__).parents[3] / "docs"
SHORTER = {"run demo": ["--duration", "3"], "link emulated": ["--duration", "3"]}


@pytest.mark.parametrize("page", ["bags.md", "fit.md"])
def test_the_examples_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    lines = "".join(blocks).replace("$PWD", shlex.quote(str(tmp_path))).splitlines()
    assert len(lines) >= 5
    for line in lines:
        _, *words = shlex.split(line, comments=True)
        if "--duration" not in words:
            words += SHORTER.get(" ".join(words[:2]), ())
        done = CliRunner().invoke(vdsim, words, catch_exceptions=False)
        assert done.exit_code == 0, line + done.output
