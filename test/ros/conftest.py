import pytest
from helpers import VDSIM


@pytest.fixture
def board(ros):
    """The path of an emulated board in a process of its own, which counts as a real port."""
    ros.start(*VDSIM, "device", "--link", ros.folder / "board")
    ros.until((ros.folder / "board").exists)
    return ros.folder / "board"
