"""The CSV of a run: a row of true values for each vehicle or actor, and tick."""

import csv
from typing import IO

from vdsim_ros.core.values import SECOND
from vdsim_ros.files.outputs import OutputKind
from vdsim_ros.plant.plant import Plant
from vdsim_ros.plant.signals import OF_ACTORS
from vdsim_ros.plant.truth_feeds import SUMMARY_FIELDS, wheel_names

TRAJECTORY = OutputKind("a trajectory", rb"t,vehicle,x,y,yaw,vx,vy,yaw_rate,ax,ay,roll,pitch,")


class TrajectoryWriter:
    """A vehicle's row is empty under the wheels and channels that it does not have."""

    def __init__(self, plant: Plant, file: IO[str]) -> None:
        self._plant, self._writer = plant, csv.writer(file, lineterminator="\n")
        own = [
            [*wheel_names(vehicle), *vehicle.entry.extra_channels()]
            for vehicle in plant.setup.vehicles.values()
        ]
        self._channels = [list(v.entry.extra_channels()) for v in plant.setup.vehicles.values()]
        columns = list(dict.fromkeys(name for names in own for name in names))
        self._picks = [[names.index(c) if c in names else -1 for c in columns] for names in own]
        self._writer.writerow(["t", "vehicle", *SUMMARY_FIELDS, *columns])

    def write_tick(self) -> None:
        plant, simulation = self._plant, self._plant.simulation
        for index, name in enumerate(plant.vehicles):
            cells: list[object] = [value for wheel in simulation.wheels(index) for value in wheel]
            cells += (*simulation.carriers[index].channel_outputs(self._channels[index]), "")
            picked = map(cells.__getitem__, self._picks[index])
            self._writer.writerow(
                [plant.now / SECOND, name, *simulation.summary.read(index), *picked]
            )
        for name, actor in simulation.actors.items():
            own = [OF_ACTORS[key](actor) if key in OF_ACTORS else "" for key in SUMMARY_FIELDS]
            self._writer.writerow([plant.now / SECOND, name, *own, *[""] * len(self._picks[0])])
