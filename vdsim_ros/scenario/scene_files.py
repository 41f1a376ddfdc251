"""The map, the track and the terrain that a world names, from files or from a recording."""

from pathlib import Path
from typing import TYPE_CHECKING

from vdsim_ros.core.errors import SettingError, under_key
from vdsim_ros.core.text import read_text
from vdsim_ros.scenario.catalog import find
from vdsim_ros.world.settings import SceneParams, TerrainParams
from vdsim_ros.world.world import Scene

if TYPE_CHECKING:
    from vdsim_ros.world.occupancy import OccupancyMap
    from vdsim_ros.world.terrain import Relief, Terrain
    from vdsim_ros.world.track import RaceTrack


class SceneFiles:
    """What is read goes into `texts`, for a bag. With no `folder`, only those texts exist.

    `files` gains the path of each file that is read, under its dotted key within `world`.
    """

    def __init__(self, folder: Path | None, texts: dict[str, str] | None = None) -> None:
        self._folder, self._texts = folder, texts
        self.files: dict[str, Path] = {}

    def load(self, params: SceneParams) -> Scene:
        with under_key("world.track"):
            track = None if params.track is None else self._track(params.track)
        with under_key("world.map"):
            occupancy = None if params.map is None else self._map(params.map)
        with under_key("world.terrain"):
            terrain = self._terrain(params.terrain) if params.terrain else None
        walls = track.as_walls() if track and params.track_walls else occupancy
        return Scene(params, walls, track, terrain)

    def _terrain(self, params: TerrainParams) -> "Terrain":
        from vdsim_ros.world.terrain_files import make_terrain

        friction = None if params.friction is None else self._relief("friction", params.friction)
        return make_terrain(params, self._relief("heights", params.heights), friction)

    def _relief(self, key: str, name: str) -> "Relief":
        from vdsim_ros.world.terrain_files import read_relief, relief_as_text, relief_from_text

        with under_key(key):
            if self._folder is None:
                return relief_from_text(self._recorded("terrain", name), name)
            file = self.files[f"terrain.{key}"] = find("terrain", name, self._folder)
        relief = read_relief(file)
        if self._texts is not None:
            self._texts[f"terrain:{name}"] = relief_as_text(relief)
        return relief

    def _track(self, name: str) -> "RaceTrack":
        from vdsim_ros.world.track_files import MAX_BYTES, parse_track

        if self._folder is None:
            return parse_track(self._recorded("track", name), name)
        file = self.files["track"] = find("tracks", name, self._folder)
        text = read_text(file, MAX_BYTES)
        if self._texts is not None:
            self._texts[f"track:{name}"] = text
        return parse_track(text, str(file))

    def _map(self, name: str) -> "OccupancyMap":
        from vdsim_ros.world.occupancy import map_as_text, map_from_text, read_map

        if self._folder is None:
            return map_from_text(self._recorded("map", name), name)
        file = self.files["map"] = find("maps", name, self._folder)
        occupancy = read_map(file)
        if self._texts is not None:
            self._texts[f"map:{name}"] = map_as_text(occupancy)
        return occupancy

    def _recorded(self, kind: str, name: str) -> str:
        if not self._texts or f"{kind}:{name}" not in self._texts:
            raise SettingError("", f"is not the recorded {kind}", name)
        return self._texts[f"{kind}:{name}"]
