"""Take this computer's folders and addresses out of text that others will read, as in a bag."""

import os
import re

_LEFT_OUT = "..."
_URL = re.compile(r"\b([a-z][a-z0-9]*://)[^\s'\"]*[^\s'\":;,.)]")
_PATH_START = re.compile(r"(?<![\w./~-])/[\w.-]+")
_END_OF_NAME = re.compile(r"[^\w-]|$")
_LONGEST_PATH = 1000
_REST_OF_PATH = re.compile(r"(?:[^\s'\"/]*/+)*([^\s'\":;,)]*)")


def is_local_path(text: str) -> bool:
    """Whether it starts in one of this computer's top folders, as a topic such as /ego/odom does not."""
    top = _PATH_START.match(text)
    return top is not None and os.path.exists(top[0])


def without_paths(text: str) -> str:
    """Each absolute path becomes its file's name, and each URL its scheme."""
    text, position = _URL.sub(rf"\1{_LEFT_OUT}", text), 0
    while match := _PATH_START.search(text, position):
        start, position = match.span()
        if is_local_path(match[0]):
            rest = _REST_OF_PATH.match(text, _end_of_folders(text, start))
            assert rest
            name = _LEFT_OUT if os.path.isdir(text[start : rest.end()]) else rest[1]
            text, position = text[:start] + name + text[rest.end() :], start + len(name)
    return text


def _end_of_folders(text: str, start: int) -> int:
    """A folder's name may have spaces, so only the disk can tell where the folders of a path end."""
    ends = (
        match.start() for match in _END_OF_NAME.finditer(text, start + 1, start + _LONGEST_PATH)
    )
    return max((end for end in ends if os.path.isdir(text[start:end])), default=start)
