"""What a link does not use of a DBC file cannot stop it."""

import pytest
from helpers import one_car

from vdsim_ros import run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.link.protocols.can import load_dbc
from vdsim_ros.scenario.loading import load_scenario

DBC = """VERSION ""
NS_ :
    CM_
BS_:
BU_: A B
BO_ 256 Command: 4 B
 SG_ Steer : 0|16@1- (0.1,0) [-30|30] "deg" A
 SG_ Pedal : 16|16@1+ (0.001,0) [0|1] "ratio" A

"""
LINK = {"protocol": "can", "mode": "controller", "dbc": "car.dbc"}
LINK |= {"receive": {"Command": {"signals": {"Steer": "steer", "Pedal": "throttle"}}}}


@pytest.mark.parametrize(
    "fault",
    [
        'BO_ 512 2nd_status: 8 A\n SG_ Spare : 0|8@1+ (1,0) [0|255] "" B\n',
        'BO_ 4096 Wide: 8 A\n SG_ Spare : 0|8@1+ (1,0) [0|255] "" B\n',
        'BO_ 512 Status: 8 A\n SG_ 1st : 0|8@1+ (1,0) [0|255] "" B\nVAL_ 512 1st 0 "表";\n',
        'CM_ SG_ 256 Steer "a "quoted"\nword";\n',
    ],
)
def test_a_fault_outside_the_messages_in_use_does_not_stop_a_link(tmp_path, fault):
    (tmp_path / "car.dbc").write_bytes((DBC + fault + 'VAL_ 256 Pedal 0 "off";\n').encode("cp932"))
    message = load_dbc(str(tmp_path / "car.dbc"), ["Command"]).get_message_by_name("Command")
    assert message.decode(bytes([10, 0, 0, 0])) == {"Steer": 1.0, "Pedal": "off"}


def test_a_fault_in_a_message_in_use_is_named_by_its_line(tmp_path):
    (tmp_path / "car.dbc").write_text(
        DBC + "BO_ 1 A: 8 A\n SG_ 1x : 0|8\nBO_ 2 B: 8 A\n SG_ 1y : 0|8\n"
    )
    with pytest.raises(InputError, match=r"line 1[34]"):
        load_dbc(str(tmp_path / "car.dbc"), ["B"])


def test_a_ratio_needs_no_converting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car.dbc").write_text(DBC)
    assert run_scenario(one_car({"hardware": LINK}, duration_s=0.5)).passed


def test_a_dbc_for_a_bundled_scenario_is_found_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car.dbc").write_text(DBC)
    setup = load_scenario("step_steer", {"vehicles.ego.hardware": LINK})
    assert setup.vehicles["ego"].entry.hardware.dbc == str(tmp_path / "car.dbc")
