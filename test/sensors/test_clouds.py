"""A lidar's clouds in bags, under faults, in environments and as they are drawn."""

import numpy as np
import pytest
from helpers import one_car
from rosbags.highlevel import AnyReader

from vdsim_ros import make_env, make_sim_session, make_vec_env, run_scenario
from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError
from vdsim_ros.learning import picture
from vdsim_ros.view.canvas import thin_cloud

TOP = {"beams": 50, "rings": 4, "vertical_fov": [-0.5, 0.1], "z": 1.0, "rate_hz": 10}
WITH_TOP = {"vehicles.ego.lidars.top": TOP}
FORMATS = {4: "<u2", 7: "<f4"}


def clouds_in(bag):
    """By stamp, as any reader of a PointCloud2 would find them."""
    with AnyReader([bag]) as reader:
        chosen = [c for c in reader.connections if c.topic == "/ego/top"]
        clouds = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(chosen)]
    found = {}
    for cloud in clouds:
        assert (cloud.header.frame_id, cloud.is_dense) == ("ego/top_link", False)
        fields = {field.name: (FORMATS[field.datatype], field.offset) for field in cloud.fields}
        stamp = round(cloud.header.stamp.sec + cloud.header.stamp.nanosec / 1e9, 3)
        found[stamp] = cloud.data.view(np.dtype(fields)).reshape(cloud.height, cloud.width)
        assert found[stamp].strides == (cloud.row_step, cloud.point_step)
    return found


def test_a_bag_holds_the_clouds_under_their_faults_and_simulates_again(tmp_path):
    faults = [
        {"type": "sensor_outage", "sensor": "top", "start_s": 0.15, "duration_s": 0.2},
        {"type": "sensor_freeze", "sensor": "top", "start_s": 0.45, "duration_s": 0.1},
        {"type": "sensor_bias", "sensor": "top", "value": 1, "start_s": 0.65},
    ]
    entry = {"lidars": {"top": TOP | {"noise_std": 0.001}}}
    run_scenario(one_car(entry, duration_s=0.7, faults=faults), record=tmp_path / "bag")
    clouds = clouds_in(tmp_path / "bag")
    assert list(clouds) == [0, 0.1, 0.4, 0.5, 0.6, 0.7]
    assert clouds[0].dtype.names == ("x", "y", "z", "intensity", "ring", "time")
    assert clouds[0].shape == (4, 50)
    assert np.isnan(clouds[0]["x"][3]).all()
    assert clouds[0]["z"][:3] == pytest.approx(-1, abs=0.003)
    assert (clouds[0.5][0] == clouds[0.4][0]).all()
    assert (clouds[0.6][0] != clouds[0.4][0]).all()
    assert clouds[0.7]["z"][0] == pytest.approx(-1 - np.sin(0.5), abs=0.003)
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]


def test_an_environment_observes_the_rings_one_after_another():
    env = make_env("trackdrive", overrides=WITH_TOP, observations=["top"], render_mode="rgb_array")
    seen, _ = env.reset(seed=0)
    assert np.median(seen[:50]) == pytest.approx(1 / np.sin(0.5))
    assert (seen.reshape(4, 50)[3] == 30).all()
    assert (env.render() == picture.BEAM).all(axis=-1).sum() > 50


def test_episodes_may_differ_in_a_lidars_height_but_not_in_its_rings():
    options = {"overrides": WITH_TOP, "observations": ["top"]}
    envs = make_vec_env("trackdrive", 3, randomize={"vehicles.ego.lidars.top.z": (1, 2)}, **options)
    assert len(set(envs.reset(seed=0)[0][:, 0])) == 3
    other = {"vehicles.ego.lidars.top.rings": {"choice": [2]}}
    with pytest.raises(InputError, match="same lidars"):
        make_env("trackdrive", randomize=other, **options).reset()


def test_a_thinned_cloud_keeps_every_cone_that_was_hit():
    lidars = {"top": {"preset": "lidar.ouster_os1_64"}}
    session = make_sim_session("formula_student", world={"track": "cone_circuit"}, lidars=lidars)
    lidar = session._cars._simulation.equipment[0]["top"]
    cloud = lidar.value(0, lidar.taken.reading)
    thin, hits = thin_cloud(cloud), cloud.points[cloud.points["intensity"] == 100]
    drawn = thin.points[thin.on_ground :] @ [1, 1j]
    assert thin.on_ground > 400
    assert len(thin.points) <= 1600
    assert np.abs((hits["x"] + 1j * hits["y"])[:, None] - drawn).min(axis=1).max() < 0.1


@pytest.mark.parametrize("rings", [None, 4])
def test_a_height_that_no_lidar_sees_brings_a_warning(caplog, rings):
    world = {"obstacles": [{"x": 9, "y": 0, "radius": 1, "height": 0.1}]}
    run_scenario(one_car({"lidars": {"top": {"rings": rings}}}, world=world, duration_s=0.01))
    assert ("world.obstacles.0.height has no effect" in caplog.text) == (rings is None)
