import sys

import pytest

# Its watchdog comes 2 s late, as a busy computer can hold up the bridge for longer than the usual one.
PATIENT_BOARD = """
from vdsim_ros.cli.main import main
from vdsim_ros.link.emulator.board import Board
check = Board._check_timeouts
Board._check_timeouts = lambda board, now_us: check(board, now_us - 2_000_000)
main()
"""


@pytest.fixture
def board(ros):
    """The path of an emulated board in a process of its own, which counts as a real port."""
    ros.start(sys.executable, "-c", PATIENT_BOARD, "device", "--link", ros.folder / "board")
    ros.until((ros.folder / "board").exists)
    return ros.folder / "board"
