"""The manual's examples are run, and its generated page and links are checked."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import vdsim

from vdsim_ros import load_vehicle
from vdsim_ros.cli.main import vdsim as command_group
from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.run.parts import make_parts
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.scenario.loading import load_scenario

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


def commands(page):
    lines = (
        line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()
    )
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("vdsim ")]


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    assert "assert" in code
    exec(code, {"__name__": "example"})


@pages_with("yaml")
def test_scenarios_and_vehicle_files_load(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for block in blocks(page, "yaml"):
        data = parse_yaml(block, page)
        assert data
        if "vehicles" in data and "preset: steer.yaml" not in block:
            make_parts(load_scenario(data), real_time=True, endless=True)
        elif "base" in data:
            load_vehicle(data)


def test_the_readmes_first_test_gives_the_result_that_it_shows(tmp_path):
    (tmp_path / "brake.yaml").write_text(blocks(PAGES[0], "yaml")[0])
    shutil.copy(ROOT / "config" / "suites" / "braking" / "aeb.py", tmp_path)
    done, shown = vdsim("run", "brake.yaml", cwd=tmp_path), blocks(PAGES[0], "text")[0]
    assert done.returncode == 0 and {*shown.splitlines()} <= {*done.stdout.splitlines()}


@pages_with("sh")
def test_commands_parse_and_those_that_stand_alone_run(page, tmp_path):
    """Those that need ROS, a board or the reader's own files are run by the tests of their feature."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, *arguments in commands(page):
        command_group.commands[name].make_context(name, list(arguments))
        own_file = name in ("fit", "info", "report") and (tmp_path / arguments[0]).exists()
        offline = name in ("run", "check", "sweep") and arguments[0] in bundled("scenarios")
        if own_file or offline or arguments[0] == "emulated":
            done = vdsim(name, *arguments, cwd=tmp_path)
            assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", [*PAGES, *TUTORIALS], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
            ]


def test_the_settings_reference_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "make_settings.py"))["page"]()
    assert (ROOT / "docs" / "settings.md").read_text() == page, "run: make docs"
