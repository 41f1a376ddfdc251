import json
from pathlib import Path

import numpy as np
import pytest
from helpers import PackageCopy

from vdsim_ros import Snapshot, make_sim_session
from vdsim_ros.core.errors import InputError
from vdsim_ros.engine import snapshot

PROJECT = Path(__file__).parents[1] / "project"
STORED = PROJECT / "format_1" / "snapshot.npz"


def rewritten(folder, change):
    with np.load(STORED) as archive:
        np.savez(folder / "changed.npz", **change(dict(archive)))
    return folder / "changed.npz"


def test_the_first_format_loads_after_the_kernel_gains_fields(tmp_path):
    package = PackageCopy(tmp_path)
    package.insert(
        "engine/records.py", "    command: Command\n", "    charge: float\n    wear: int\n"
    )
    package.insert("engine/snapshot.py", "class Snapshot:", 'DEFAULTS["state.charge"] = 0.8\n')
    program = f"""
import sys; sys.path.append({str(PROJECT)!r})
from test_stored_files import stored_session, vdsim_ros
session = stored_session()
session.restore(vdsim_ros.Snapshot.load({str(STORED)!r}))
states = session.snapshot().states
print([*session.state()[:5], states["charge"].item(), states["wear"].item()])
session.tick(3)
"""
    stored = json.loads(STORED.with_suffix(".json").read_text())
    got = json.loads(package.python("-c", program, VDSIM_INTERPRET="1"))
    assert got == pytest.approx([*stored, 0.8, 0])


def test_a_renamed_record_is_found_under_its_old_name(tmp_path, monkeypatch):
    path = rewritten(
        tmp_path, lambda old: {k.replace("state.motion.", "state.body."): v for k, v in old.items()}
    )
    with pytest.raises(InputError, match=r"state\.body\..*later version"):
        Snapshot.load(path)
    monkeypatch.setitem(snapshot.RENAMES, "state.body", "state.motion")
    assert Snapshot.load(path).states.tobytes() == Snapshot.load(STORED).states.tobytes()


def test_a_column_that_is_no_longer_needed_is_passed_over(monkeypatch):
    monkeypatch.setitem(snapshot.RENAMES, "state.center", "unused")
    states = Snapshot.load(STORED).states
    assert states["center"]["vx"] == 0 < states["motion"]["vx"]


def test_a_list_may_have_grown_but_not_shrunk(tmp_path):
    name = "state.tires.Fz"
    shorter = Snapshot.load(rewritten(tmp_path, lambda old: old | {name: old[name][:, :4]}))
    assert shorter.states.tobytes() == Snapshot.load(STORED).states.tobytes()
    with pytest.raises(InputError, match="must have the shape"):
        Snapshot.load(rewritten(tmp_path, lambda old: old | {name: np.tile(old[name], 9)}))


def test_a_file_that_has_lost_a_column_of_the_first_format_is_refused(tmp_path):
    path = rewritten(tmp_path, lambda old: {k: v for k, v in old.items() if k != "state.motion.vx"})
    with pytest.raises(InputError, match="columns"):
        Snapshot.load(path)


def test_arrays_keep_their_shape_and_type(tmp_path):
    taken = make_sim_session("cart").snapshot()
    taken.rest["arrays"] = [np.zeros((0, 4)), np.array([0.1, np.inf], np.float32)]
    taken.save(tmp_path / "s.npz")
    for got, given in zip(
        Snapshot.load(tmp_path / "s.npz").rest["arrays"], taken.rest["arrays"], strict=True
    ):
        np.testing.assert_array_equal(got, given, strict=True)
