"""What keeps nodes on this computer, and what opens them. test_two_hosts.py tries it on a cable."""

import ipaddress

import psutil
import pytest
from helpers import PATIENT, VDSIM, one_car, vdsim, write_scenario

from vdsim_ros.core.errors import InputError
from vdsim_ros.ros.reach import RANGE, choose_reach, open_to_network


def listens_only_on_loopback(process):
    addresses = [one.laddr.ip for one in process.net_connections("udp")]
    return addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses)


def test_a_users_controller_is_as_private_as_the_board_that_it_moves(ros, board, request):
    keeper = request.config.rootpath / "examples" / "lane_keeper.py"
    controllers = {"mine": {"vehicle": "ego", "command": f"{{python}} {keeper}"}}
    stack = ros.up(one_car({"hardware": PATIENT}, controllers=controllers), "--port", board)
    ros.until(lambda: len(ros.node.get_node_names()) == 5)
    nodes = psutil.Process(stack.process.pid).children()
    assert [bool(listens_only_on_loopback(node)) for node in nodes] == [True] * 4
    assert "Only this computer can reach these nodes" in stack.log


def test_a_replay_stays_on_this_computer(ros):
    scenario = write_scenario(ros.folder, one_car(duration_s=0.1))
    vdsim("run", scenario, "--record", ros.folder / "bag")
    replay = ros.start(*VDSIM, "replay", "bag", "--loop")
    ros.publishers("/ego/odom")
    assert listens_only_on_loopback(psutil.Process(replay.process.pid))
    assert replay.stop() == 0


@pytest.mark.parametrize("setting", [{"network": True}, {"ros": {"network": True}}])
def test_a_scenario_cannot_ask_for_the_network(tmp_path, setting):
    done = vdsim("check", write_scenario(tmp_path, one_car(**setting)))
    assert done.returncode == 2 and "network: unknown key" in done.stderr


def test_a_middleware_that_cannot_be_kept_private_needs_the_request():
    zenoh = {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}
    with pytest.raises(InputError, match=r"rmw_zenoh_cpp.*--network"):
        choose_reach(zenoh, network=False, hazardous=True)
    assert "Any computer" in choose_reach(zenoh, network=True, hazardous=True).notice
    assert choose_reach(zenoh, network=False, hazardous=False).variables == {}


@pytest.mark.parametrize(
    ("environment", "step"),
    [
        ({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, "export CYCLONEDDS_URI="),
        ({"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"}, "unset ROS_DISCOVERY_SERVER"),
    ],
)
def test_the_notice_says_what_another_terminal_needs(environment, step):
    assert step in choose_reach(environment, network=False, hazardous=True).notice


@pytest.mark.parametrize(
    ("environment", "is_open"),
    [
        ({"ROS_DISTRO": "humble", RANGE: "LOCALHOST"}, True),
        ({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}, False),
        ({"ROS_DISTRO": "kilted", "ROS_LOCALHOST_ONLY": "1"}, True),
        ({"ROS_DISTRO": "kilted", RANGE: "LOCALHOST"}, False),
        ({RANGE: "LOCALHOST", "ROS_STATIC_PEERS": "192.0.2.2"}, True),
    ],
)
def test_the_request_opens_each_release_and_keeps_a_users_own_way_out(environment, is_open):
    assert open_to_network(environment) == is_open
    added = choose_reach(environment, network=True, hazardous=True).variables
    assert bool(added) != is_open
    assert open_to_network(environment | added)
