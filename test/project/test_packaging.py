import ast
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from helpers import vdsim

import vdsim_ros

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = ElementTree.parse(ROOT / "package.xml").getroot()
OPTIONAL = {"numba", "llvmlite", "rosbags", "mcap", "distributed", "zstandard", "lz4", "apsw"}
OPTIONAL |= {"can", "cantools", "crccheck", "gymnasium", "rasterio", "asammdf", "pynmeagps", "fmpy"}
OPTIONAL |= {"simulation_interfaces"}
ROSDEP = {
    "attr": "python3-attrs",
    "PIL": "python3-pil",
    "serial": "python3-serial",
    "yaml": "python3-yaml",
    "markupsafe": "python3-jinja2",
}


def test_the_manifest_has_our_version_and_everything_that_the_source_imports():
    assert MANIFEST.findtext("version") == vdsim_ros.__version__
    declared, imported = {item.text for item in MANIFEST.iter("exec_depend")}, set()
    for file in (ROOT / "vdsim_ros").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 10))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [alias.name for alias in node.names]
                )
                imported |= {name.partition(".")[0] for name in names}
    outside = imported - set(sys.stdlib_module_names) - OPTIONAL - {"vdsim_ros"}
    assert [
        name for name in outside if not {name, ROSDEP.get(name), f"python3-{name}"} & declared
    ] == []


def test_the_manifest_asks_for_no_library_that_the_source_does_not_import():
    source = "\n".join(file.read_text() for file in (ROOT / "vdsim_ros").rglob("*.py"))
    modules = {key: name for name, key in ROSDEP.items() if name != "markupsafe"}
    keys = [item.text for item in MANIFEST.iter("exec_depend") if item.text.startswith("python3-")]
    names = [modules.get(key, key.removeprefix("python3-")) for key in keys]
    assert [name for name in names if not re.search(rf"(import|from) {name}\b", source)] == []


def test_a_broken_numba_is_reported_and_the_run_goes_on(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('needs another NumPy')")
    done = vdsim(
        "run",
        "demo",
        "--duration",
        1,
        env=os.environ
        | {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "VDSIM_MUST_COMPILE": ""},
    )
    assert done.returncode == 0 and "needs another NumPy" in done.stderr


def test_without_the_optional_libraries_a_run_works_and_a_recording_names_what_to_install(tmp_path):
    code = f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL})); from vdsim_ros.cli.main import main; main()"

    def bare(*arguments):
        return subprocess.run(
            [sys.executable, "-c", code, "run", "demo", "--duration", "2", *arguments],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )

    assert (
        bare().stdout.splitlines()[0]
        == vdsim("run", "demo", "--duration", 2).stdout.splitlines()[0]
    )
    refused = bare("--record", "bag")
    assert (
        refused.returncode == 2
        and "pip install rosbags mcap" in refused.stderr
        and not (tmp_path / "bag").exists()
    )
