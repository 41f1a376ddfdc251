"""Room for point clouds in Fast DDS's shared memory.

A sender has half a megabyte by default. A larger message overwrites its own start, so a subscriber with
the usual best-effort quality of sensors gets almost none.
"""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vdsim_ros.scenario.setup import Setup

ROOM = "VDSIM_SHARED_BYTES"
_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_FOUND_PROFILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_BYTES_FOR_A_POINT, _LEAST, _MOST = 4 * 24, 2**20, 2**30  # for four clouds on their way
_OURS, _MEMORY = "<transport_id>vdsim_memory</transport_id>", "<type>SHM</type>"
_PLAIN = f"""<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>{_OURS}{_MEMORY}</transport_descriptor>
  </transport_descriptors>
  <participant profile_name="vdsim" is_default_profile="true">
    <rtps><userTransports>{_OURS}</userTransports></rtps>
  </participant>
</profiles>"""


def room_for_clouds(setup: "Setup") -> dict[str, str]:
    """The variable that tells the plant how much it needs, if any."""
    entries = setup.scenario.vehicles.values()
    points = sum(p.points for entry in entries for p in entry.lidars.values() if p.rings)
    return {ROOM: str(min(_LEAST + points * _BYTES_FOR_A_POINT, _MOST))} if points else {}


@contextlib.contextmanager
def shared_memory_of(size: int) -> Iterator[None]:
    """A process that makes its first node in here has so many bytes, unless it has a user's profile."""
    before = {key: os.environ[key] for key in _PROFILES if os.environ.get(key)}
    if not size or _OURS not in (profile := _profile_in_force(*before.values())):
        yield
        return
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
        file.write(profile.replace(_MEMORY, f"{_MEMORY}<segment_size>{size}</segment_size>"))
        file.flush()
        os.environ.update(dict.fromkeys(_PROFILES, file.name))
        try:
            yield
        finally:
            for key in _PROFILES:
                del os.environ[key]
            os.environ.update(before)


def _profile_in_force(*named: str) -> str:
    for path in map(Path, named or _FOUND_PROFILES):
        if path.is_file():
            return path.read_text(errors="replace")
    return _PLAIN
