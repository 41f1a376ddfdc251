"""`metadata.yaml` and the QoS profiles of a rosbag2, in Jazzy's form and in Humble's.

Jazzy (version 9) names its QoS policies and nests them in the file. Humble (version 5) numbers
them and keeps them as YAML inside a string; Jazzy reads that form too.
"""

import contextlib
import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.privacy import without_paths
from vdsim_ros.files.outputs import draft_of
from vdsim_ros.files.text import read_text
from vdsim_ros.files.yaml_files import MAX_BYTES, parse_yaml

FILE_NAME = "metadata.yaml"
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_ROOT = "rosbag2_bagfile_information"
_ERROR_KEY = "vdsim_error"
_MOST_BYTES = 2**25
_TOPICS = re.compile(r"^( +)topics_with_message_count:\n(?:\1[ -].*\n|\n)*", re.MULTILINE)
_DURABILITY = re.compile(r"durability['\"]?:\s*['\"]?(\w+)")


class Channel(NamedTuple):
    """One topic of a bag. `definition` is .msg or IDL text, where the bag holds it."""

    name: str
    type: str
    latched: bool = False
    serialization: str = "cdr"
    definition: str = ""


class Split(NamedTuple):
    """One storage file, with its first and last stamp."""

    name: str
    first: int
    last: int
    messages: int


class Declared(NamedTuple):
    """What `metadata.yaml` says of its bag. `error` is why the recorded run failed, if it did."""

    files: list[str]
    messages: int
    compression: str
    error: str


def is_latched(profiles: str) -> bool:
    """Whether every publisher of a topic offered transient-local durability, in either form."""
    offered = _DURABILITY.findall(profiles)
    return bool(offered) and all(word.lower() in ("1", "transient_local") for word in offered)


@functools.cache
def qos_text(latched: bool, *, humble: bool) -> str:
    return yaml.safe_dump(_profiles(latched, humble), sort_keys=False)


def metadata_text(
    counts: Iterable[tuple[Channel, int]], splits: Sequence[Split], *, humble: bool
) -> str:
    topics = []
    for channel, count in counts:
        topic: dict[str, Any] = {
            "name": channel.name,
            "type": channel.type,
            "serialization_format": channel.serialization,
            "offered_qos_profiles": qos_text(channel.latched, humble=True),
        }
        if not humble:
            topic["offered_qos_profiles"] = _profiles(channel.latched, humble=False)
            topic["type_description_hash"] = ""
        topics.append({"topic_metadata": topic, "message_count": count})
    filled = [split for split in splits if split.messages] or splits
    information = {
        "version": 5 if humble else 9,
        "storage_identifier": "mcap",
        **_span(min(split.first for split in filled), max(split.last for split in filled)),
        "message_count": sum(split.messages for split in splits),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [split.name for split in splits],
        "files": [
            {"path": split.name, **_span(split.first, split.last), "message_count": split.messages}
            for split in splits
        ],
    }
    if not humble:
        information |= {"custom_data": None, "ros_distro": "jazzy"}
    return yaml.dump({_ROOT: information}, Dumper=_DUMPER, sort_keys=False)


def read_declared(path: Path) -> Declared | None:
    """None if the file cannot be understood."""
    try:
        text = _TOPICS.sub("", read_text(path, _MOST_BYTES))  # a fleet's would pass YAML's limits
        if len(text) > MAX_BYTES:
            return None
        content = parse_yaml(text, path)[_ROOT]
        files = [Path(name).name for name in content["relative_file_paths"]]
        compression = str(content.get("compression_format") or "")
        error = str((content.get("custom_data") or {}).get(_ERROR_KEY, ""))
        return Declared(files, int(content["message_count"]), compression, error)
    except (InputError, KeyError, TypeError, ValueError, AttributeError):
        return None


def add_error(path: Path, error: str) -> None:
    """Say in a closed bag's metadata why its run failed, which may be known only afterwards."""
    try:
        content = yaml.safe_load(read_text(path, _MOST_BYTES))
        content[_ROOT]["custom_data"] = {_ERROR_KEY: without_paths(error)}
    except (InputError, yaml.YAMLError, KeyError, TypeError):
        return  # a bag with no metadata reads as cut short
    with contextlib.suppress(OSError), draft_of(path) as draft:  # a full disk has cut it short too
        draft.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")


def _span(first: int, last: int) -> dict[str, Any]:
    return {
        "duration": {"nanoseconds": last - first},
        "starting_time": {"nanoseconds_since_epoch": first},
    }


def _profiles(latched: bool, humble: bool) -> list[dict[str, Any]]:
    def policy(name: str, number: int) -> str | int:
        return number if humble else name

    def forever() -> dict[str, int]:
        return {"sec": 9223372036, "nsec": 854775807}

    return [
        {
            "history": policy("keep_last", 1),
            "depth": 1 if latched else 100,
            "reliability": policy("reliable", 1),
            "durability": policy("transient_local", 1) if latched else policy("volatile", 2),
            "deadline": forever(),
            "lifespan": forever(),
            "liveliness": policy("automatic", 1),
            "liveliness_lease_duration": forever(),
            "avoid_ros_namespace_conventions": False,
        }
    ]
