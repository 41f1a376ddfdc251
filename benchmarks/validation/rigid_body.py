"""L3 against a car of rigid bodies in MuJoCo, which is given our tyres and nothing else of ours.

Each axle is a beam with a mass at each hub. It slides along the body's z axis, and rolls about the
roll centre. MuJoCo moves the bodies and their springs. The tyres' loads, slips and forces are worked
out here from MuJoCo's own motion. So is each wheel's spin, which only its tyre changes.
"""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from PIL import Image

from validation.multi_body import INPUTS
from vdsim_ros import VDSimPlant, load_vehicle
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.tires.build import build_tire
from vdsim_ros.vehicle.tires.models import steady_forces
from vdsim_ros.vehicle.tires.records import TireContact

DT, GRAVITY = 0.001, 9.81
FREE_ROLLING = {"drive": "none", "aero": {"area": 0}, "tire": {"rolling_resistance": 0}}
SEDAN = {"base": "generic_sedan", **FREE_ROLLING}
BUMP_START, BUMP_LENGTH, BUMP_HEIGHT = 4.0, 2.0, 0.06
Ground = Callable[[float, float], tuple[float, float]]
"""From a place to the height there, and to the rise per metre toward the east."""


class RigidCar:
    def __init__(
        self, vehicle: Any, speed: float, ground: Ground = lambda x, y: (0, 0), dt: float = DT
    ) -> None:
        params = load_vehicle(vehicle)
        self._layout, self._ground = Layout(params), ground
        self._tires = [build_tire(corner.tire) for corner in self._layout.corners]
        self._model = mujoco.MjModel.from_xml_string(_describe(params, self._layout))
        self._model.opt.timestep = dt
        self._data = mujoco.MjData(self._model)
        self._data.qvel[0] = speed
        self._spins = [speed / corner.wheel.radius for corner in self._layout.corners]
        self.loads = np.zeros(len(self._tires))

    def step(self, steer: float) -> None:
        model, data = self._model, self._data
        mujoco.mj_step1(model, data)
        data.qfrc_applied[:] = 0
        angles = self._layout.wheel_angles(steer) + [0.0] * len(self._tires)
        for index, angle in zip(range(len(self._tires)), angles, strict=False):
            self._apply_tire(index, angle)
        mujoco.mj_step2(model, data)

    def _apply_tire(self, index: int, angle: float) -> None:
        model, data, corner = self._model, self._data, self._layout.corners[index]
        hub, body = data.body(corner.name), data.body("body").xmat.reshape(3, 3)
        x, y, z = hub.xpos
        height, rise = self._ground(x, y)
        normal = np.array([-rise, 0, 1]) / math.hypot(rise, 1)
        reach = (z - height) * normal[2]
        load = max(corner.static_load + corner.wheel.tire_spring * (corner.wheel.radius - reach), 0)
        point, jacobian = hub.xpos - reach * normal, np.zeros((3, model.nv))
        mujoco.mj_jac(model, data, jacobian, None, point, hub.id)
        velocity = jacobian @ data.qvel
        ahead = _cross(body @ (-math.sin(angle), math.cos(angle), 0), normal)
        ahead /= np.linalg.norm(ahead)
        left, speed = _cross(normal, ahead), velocity @ ahead
        radius, ratio = corner.wheel.radius, self._spins[index] * corner.wheel.radius / speed - 1
        contact = TireContact(slip_ratio=ratio, slip_tangent=velocity @ left / speed, load=load)
        contact.speed, contact.mu = speed, 1.0
        fx, fy, _ = steady_forces(self._tires[index], self._layout.tire_fits[index], contact, 0.3)
        data.qfrc_applied += jacobian.T @ (load * normal + fx * ahead + fy * left)
        self._spins[index] -= model.opt.timestep * fx * radius / corner.wheel.inertia
        self.loads[index] = load

    def observe(self) -> tuple[float, float, float]:
        """Yaw rate, the sideslip of the whole car's centre of mass, and roll."""
        model, data = self._model, self._data
        mujoco.mj_forward(model, data)
        mujoco.mj_subtreeVel(model, data)
        body = data.body("body")
        turn, (east, north, _) = body.xmat.reshape(3, 3), body.subtree_linvel
        slip = math.atan2(north, east) - math.atan2(turn[1, 0], turn[0, 0])
        return (turn @ data.qvel[3:6])[2], slip, math.atan2(turn[2, 1], turn[2, 2])


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    product = np.empty(3)
    mujoco.mju_cross(product, a, b)
    return product


def _describe(params: Any, layout: Layout) -> str:
    """The body's frame starts on the ground, under the whole car's centre of mass."""
    masses = np.array([corner.wheel.mass for corner in layout.corners])
    hubs = np.array([(corner.x, corner.y, corner.wheel.radius) for corner in layout.corners])
    sprung = params.mass - masses.sum()
    x, _, z = (params.mass * np.array([0, 0, params.com_height]) - masses @ hubs) / sprung
    roll, pitch = params.inertia.roll, params.inertia.pitch
    yaw = params.inertia.yaw - masses @ (hubs[:, :2] ** 2).sum(axis=1) - sprung * x**2
    axles = ""
    for left, right in zip(layout.corners[::2], layout.corners[1::2], strict=True):
        wheel, arm, centre = left.wheel, 2 * left.y**2, left.axle.kinematics.roll_center
        sag = (left.static_load - wheel.mass * GRAVITY) / wheel.spring
        wheels = "".join(
            f'<body name="{c.name}" pos="0 {c.y} {wheel.radius - centre}">'
            f'<inertial pos="0 0 0" mass="{wheel.mass}" diaginertia="1e-6 1e-6 1e-6"/></body>'
            for c in (left, right)
        )
        axles += f"""
          <body pos="{left.x} 0 {centre}">
            <joint type="slide" axis="0 0 1" stiffness="{2 * wheel.spring}" springref="{-sag}"
                   damping="{2 * wheel.damper}"/>
            <joint axis="1 0 0" stiffness="{(wheel.spring + 2 * left.axle.anti_roll) * arm}"
                   damping="{wheel.damper * arm}"/>
            <inertial pos="0 0 0" mass="1e-6" diaginertia="1e-6 1e-6 1e-6"/>{wheels}
          </body>"""
    return f"""
      <mujoco><option gravity="0 0 {-GRAVITY}"/>
        <worldbody><body name="body"><freejoint/>
          <inertial pos="{x} 0 {z}" mass="{sprung}" diaginertia="{roll} {pitch} {yaw}"/>{axles}
        </body></worldbody>
      </mujoco>"""


def with_free_body(vehicle: dict[str, Any], roll_centers: tuple[float, float] = (0, 0)) -> Any:
    """The same car on the free body."""
    params = load_vehicle(vehicle)
    params.body.dynamics = "free"
    for axle, height in zip(params.axles.values(), roll_centers, strict=True):
        axle.kinematics.roll_center = height
    return params


def steering(vehicle: Any, kind: str, speed: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, ours and MuJoCo's. A row is yaw rate, sideslip and roll."""
    plant, peer = VDSimPlant(vehicle, "L3", DT), RigidCar(vehicle, speed)
    plant.reset([0, 0, 0, speed, 0, 0])
    times, ours, theirs = np.arange(1, 251) * 10 * DT, [], []
    for time in times:
        for t in time - DT * np.arange(9.5, 0, -1):
            seen = plant.step([INPUTS[kind](t + 0.4), 0])
            peer.step(INPUTS[kind](t + 0.4))
        ours.append((seen["r"], seen["beta"], seen["roll"]))
        theirs.append(peer.observe())
    return times, np.array(ours), np.array(theirs)


def bump(
    speed: float, *, both_sides: bool, finer: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, and the four wheel loads of ours and of MuJoCo's, over a bump shaped as a cosine.

    MuJoCo takes `finer` steps for each of ours.
    """

    def ground(x: float, y: float) -> tuple[float, float]:
        phase = math.tau * (x - BUMP_START) / BUMP_LENGTH
        if not (0 < phase < math.tau and (both_sides or y > 0)):
            return 0.0, 0.0
        half = BUMP_HEIGHT / 2
        return half * (1 - math.cos(phase)), half * math.sin(phase) * math.tau / BUMP_LENGTH

    cell, half_width = 0.02, 2.0
    east, north = np.arange(cell / 2, 8, cell), np.arange(half_width - cell / 2, -half_width, -cell)
    heights = np.array([[ground(x, y)[0] for x in east] for y in north], np.float32)
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(heights).save(file := Path(folder, "bump.tif"))
        terrain = {"heights": file, "resolution": cell, "origin": [0, -half_width]}
        plant = VDSimPlant(SEDAN, "L3", DT, world={"terrain": terrain})
    plant.reset([0, 0, 0, speed, 0, 0])
    peer, ours, theirs = RigidCar(SEDAN, speed, ground, DT / finer), [], []
    times = np.arange(1, round((8 / speed + 0.6) / DT)) * DT
    for _ in times:
        ours.append([wheel["Fz"] for wheel in plant.step([0, 0])["wheel"]])
        peer.step(0.0)
        theirs.append(peer.loads.copy())
        for _ in range(finer - 1):
            peer.step(0.0)
    return times, np.array(ours), np.array(theirs)


def load_difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The largest difference in any wheel's load, as a share of that wheel's static load."""
    return float((np.abs(ours - theirs) / theirs[0]).max())
