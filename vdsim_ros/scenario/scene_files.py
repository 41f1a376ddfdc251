"""The map, the track and the terrain that a world names, from files or from a recording."""

import functools
import json
from pathlib import Path
from typing import TYPE_CHECKING

from vdsim_ros.core.errors import under_key
from vdsim_ros.files.text import read_text
from vdsim_ros.scenario.catalog import config_folder, find
from vdsim_ros.scenario.contents import Contents
from vdsim_ros.world.settings import SceneParams, TerrainParams
from vdsim_ros.world.world import Scene

if TYPE_CHECKING:
    from vdsim_ros.world.collision.occupancy import OccupancyMap
    from vdsim_ros.world.ground.terrain import Relief, Terrain
    from vdsim_ros.world.track.race_track import RaceTrack


class SceneFiles:
    """What is read goes into `contents`, for a bag. With no `folder`, only its texts exist.

    `files` gains the path of each file that is read, under its dotted key within `world`.
    `notes` say what was made of a user's track.
    """

    def __init__(self, folder: Path | None, contents: Contents | None = None) -> None:
        self._folder, self._contents = folder, contents or Contents()
        self.files: dict[str, Path] = {}
        self.notes: list[str] = []

    def load(self, params: SceneParams) -> Scene:
        with under_key("world.track"):
            track = None if params.track is None else self._track(params.track, params)
        with under_key("world.map"):
            occupancy = None if params.map is None else self._map(params.map)
        with under_key("world.terrain"):
            terrain = self._terrain(params.terrain) if params.terrain else None
        walls = track.as_walls() if track and params.track_walls else occupancy
        return Scene(params, walls, track, terrain)

    def _terrain(self, params: TerrainParams) -> "Terrain":
        from vdsim_ros.world.ground.terrain_files import make_terrain

        friction = None if params.friction is None else self._relief("friction", params.friction)
        return make_terrain(params, self._relief("heights", params.heights), friction)

    def _relief(self, key: str, name: str) -> "Relief":
        from vdsim_ros.world.ground.terrain_files import ReliefFile, relief_file, relief_from_text

        with under_key(key):
            if self._folder is None:
                read = ReliefFile(relief_from_text(self._contents.recorded("terrain", name), name))
            else:
                file = self.files[f"terrain.{key}"] = find("terrain", name, self._folder)
                read = relief_file(file)
        self._contents.keep("terrain", name, functools.partial(getattr, read, "text"))
        return read.relief

    def _track(self, name: str, params: SceneParams) -> "RaceTrack":
        from vdsim_ros.world.track import track_files

        closed, columns = params.track_closed, params.track_columns
        chosen = json.dumps([closed, columns]) if columns or closed is not None else ""
        source, reading = name, ""
        if self._folder is not None:
            file = self.files["track"] = find("tracks", name, self._folder)
            source, text = str(file), read_text(file, track_files.MAX_BYTES)
            outline, reading = track_files.read_outline(text, source, closed, columns)
            reading = "" if file.is_relative_to(config_folder()) else reading
        elif self._contents.has("track", name):  # the whole file, in a bag of format 1
            text = self._contents.recorded("track", name)
            outline, _ = track_files.read_outline(text, name, closed, columns)
        else:
            text = self._contents.recorded("outline", name, chosen)
            outline = track_files.outline_from_text(text, name)
        as_text = functools.partial(track_files.outline_as_text, outline)
        self._contents.keep("outline", name, as_text, chosen)
        track = track_files.track_of(outline, source)
        if reading:
            self.notes.append(f"{reading}; {track.describe()}")
        return track

    def _map(self, name: str) -> "OccupancyMap":
        from vdsim_ros.world.collision.occupancy import map_as_text, map_from_text, read_map

        if self._folder is None:
            occupancy = map_from_text(self._contents.recorded("map", name), name)
        else:
            self.files["map"] = find("maps", name, self._folder)
            occupancy = read_map(self.files["map"])
        self._contents.keep("map", name, functools.partial(map_as_text, occupancy))
        return occupancy
