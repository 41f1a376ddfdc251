"""The CSV of a run: a row of true values for each vehicle or actor, and tick."""

import csv
import itertools
from typing import IO

from vdsim_ros.core.values import SECOND
from vdsim_ros.files.numbers import number_row
from vdsim_ros.files.outputs import OutputKind
from vdsim_ros.plant.plant import Plant
from vdsim_ros.plant.signals import OF_ACTORS
from vdsim_ros.plant.truth_feeds import SUMMARY_FIELDS, wheel_names

TRAJECTORY = OutputKind("a trajectory", rb"t,vehicle,x,y,yaw,vx,vy,yaw_rate,ax,ay,roll,pitch,")


class TrajectoryWriter:
    """A vehicle's row is empty under the wheels and channels that it does not have."""

    def __init__(self, plant: Plant, file: IO[str]) -> None:
        self._plant, self._file = plant, file
        own = [
            [*wheel_names(vehicle), *vehicle.entry.extra_channels()]
            for vehicle in plant.setup.vehicles.values()
        ]
        self._channels = [list(v.entry.extra_channels()) for v in plant.setup.vehicles.values()]
        columns = list(dict.fromkeys(name for names in own for name in names))
        self._picks = [[names.index(c) if c in names else -1 for c in columns] for names in own]
        csv.writer(file, lineterminator="\n").writerow(["t", "vehicle", *SUMMARY_FIELDS, *columns])

    def write_tick(self) -> None:
        plant, simulation = self._plant, self._plant.simulation
        for index, name in enumerate(plant.vehicles):
            cells: list[float | None] = list(itertools.chain(*simulation.wheels(index)))
            cells += (*simulation.carriers[index].channel_outputs(self._channels[index]), None)
            picked = map(cells.__getitem__, self._picks[index])
            self._write_row(name, [*simulation.summary.read(index), *picked])
        for name, actor in simulation.actors.items():
            own = [OF_ACTORS[key](actor) if key in OF_ACTORS else None for key in SUMMARY_FIELDS]
            self._write_row(name, own + [None] * len(self._picks[0]))

    def _write_row(self, name: str, cells: list[float | None]) -> None:
        """A name is one word, so it needs no quotes."""
        self._file.write(f"{self._plant.now / SECOND},{name},{number_row(cells)}\n")
