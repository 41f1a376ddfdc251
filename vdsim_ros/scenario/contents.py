"""What a run used of its files, as the texts that stand in for those files in a bag."""

from collections.abc import Callable, Mapping

from vdsim_ros.core.errors import SettingError


class Contents:
    """A text is known by its kind, such as `map`, its file's name, and which `columns` were asked for.

    `stored` holds those of a bag. Format 1 holds a table whole, under its name alone, and a track too.
    """

    def __init__(self, stored: Mapping[str, str] | None = None) -> None:
        self.stored = stored or {}
        self._used: dict[tuple[str, str, str], Callable[[], str]] = {}

    def keep(self, kind: str, name: str, as_text: Callable[[], str], columns: str = "") -> None:
        """`as_text` is called only if the run is recorded. A sweep pickles it, so it is no lambda."""
        self._used[kind, name, columns] = as_text

    def has(self, kind: str, name: str, columns: str = "") -> bool:
        return _key(kind, name, columns) in self.stored

    def recorded(self, kind: str, name: str, columns: str = "") -> str:
        if not self.has(kind, name, columns):
            raise SettingError("", f"is not the recorded {kind}", name)
        return self.stored[_key(kind, name, columns)]

    def texts(self, rename: Callable[[str], str]) -> dict[str, str]:
        return {
            _key(kind, rename(name), columns): as_text()
            for (kind, name, columns), as_text in self._used.items()
        }


def _key(kind: str, name: str, columns: str) -> str:
    return f"{kind}:{name}{columns}"
