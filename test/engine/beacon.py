"""A sensor of the distance to the map's origin."""

import math

import attrs

from vdsim_ros.core.settings import setting
from vdsim_ros.core.values import Joints
from vdsim_ros.sensors.sampled import SampledParams, SampledSensor


@attrs.define
class BeaconParams(SampledParams):
    noise_std: float = setting(0.0, "m", "White noise on each sample", low=0)

    def build(self, carrier, name):
        return Beacon(self, carrier, name)


class Beacon(SampledSensor):
    kind = Joints

    def measure(self):
        x, y, _ = self.planar_pose()
        return math.hypot(x, y) + self.random.normal(self.params.bias, self.params.noise_std)

    def value(self, stamp, reading):
        return Joints(stamp, ["range"], [reading])
