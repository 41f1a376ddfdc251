"""The simulators that ours is compared with: CommonRoad's multi-body car, and a MuJoCo car."""

from collections.abc import Callable
from typing import Any

import numpy as np
from vehiclemodels.init_mb import init_mb
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_mb import vehicle_dynamics_mb

_CAMBER_AND_OFFSETS = ("p_hx1", "p_vx1", "p_dy3", "p_hy1", "p_hy3", "p_vy1", "p_vy3")
_COMBINED_OFFSETS = ("r_hx1", "r_hy1", "r_vy1", "r_vy3")


class CommonRoadCar:
    """CommonRoad's `mb` model with `parameters_vehicle2`, by Runge-Kutta at 1 ms."""

    dt = 0.001

    def __init__(self, speed: float, *, camber: bool = True) -> None:
        self.params = parameters_vehicle2()
        for name in () if camber else _CAMBER_AND_OFFSETS + _COMBINED_OFFSETS:
            setattr(self.params.tire, name, 0.0)
        self.state = np.array(init_mb([0, 0, 0, speed, 0, 0, 0], self.params))

    def step(self, steering_rate: float) -> None:
        def rates(state: np.ndarray) -> np.ndarray:
            return np.array(vehicle_dynamics_mb(state.tolist(), [steering_rate, 0.0], self.params))

        x, dt = self.state, self.dt
        a = rates(x)
        b = rates(x + dt / 2 * a)
        c = rates(x + dt / 2 * b)
        self.state = x + dt / 6 * (a + 2 * b + 2 * c + rates(x + dt * c))

    def observe(self) -> tuple[float, float, float]:
        """Yaw rate, sideslip and roll. Its roll axis has the other sign."""
        return self.state[5], np.arctan2(self.state[10], self.state[3]), -self.state[6]

    def as_vehicle(self) -> dict[str, Any]:
        """The same car as a vehicle of ours. Nothing is tuned."""
        p, tire = self.params, self.params.tire

        def axle(
            x: float, track: float, spring: float, damper: float, bar: float
        ) -> dict[str, Any]:
            wheel = {"spring": spring, "damper": damper}
            return {
                "x": x,
                "track": track,
                "steered": x > 0,
                "anti_roll": -bar / track**2,
                "wheel": wheel,
            }

        def curve(stiffness: float, shape: float, peak: float, bend: float) -> dict[str, float]:
            return {"B": abs(stiffness) / (shape * peak), "C": shape, "D": peak, "E": bend}

        return {
            "mass": p.m,
            "inertia": {"roll": p.I_Phi_s, "pitch": p.I_y_s, "yaw": p.I_z},
            "com_height": p.h_cg,
            "ackermann": 0,
            "aero": {"area": 0},
            "drive": "none",
            "wheel": {
                "radius": p.R_w,
                "mass": p.m_uf / 2,
                "inertia": p.I_y_w,
                "tire_spring": p.K_zt,
            },
            "axles": {
                "front": axle(p.a, p.T_f, p.K_sf, p.K_sdf, p.K_tsf),
                "rear": axle(-p.b, p.T_r, p.K_sr, p.K_sdr, p.K_tsr),
            },
            "tire": {
                "longitudinal": curve(tire.p_kx1, tire.p_cx1, tire.p_dx1, tire.p_ex1),
                "lateral": curve(tire.p_ky1, tire.p_cy1, tire.p_dy1, tire.p_ey1),
                "load_sensitivity": 0,
                "rolling_resistance": 0,
            },
        }


def mujoco_car(terrain: Any = None, speed: float = 15) -> Callable[[float], float]:
    """A sedan on four sprung wheels, with no tyre model, on a plane or on one of our terrains.

    Calling it steers for 10 ms, and gives the speed.
    """
    import mujoco

    def corner(name: str, x: float, y: float) -> str:
        steering = f'<joint name="{name}_steer" axis="0 0 1" damping="200"/>' if x > 0 else ""
        return f"""
          <body pos="{x} {y} -0.23">
            <joint type="slide" axis="0 0 1" stiffness="30000" damping="3000" springref="-0.11"/>
            {steering}<inertial pos="0 0 0" mass="20" diaginertia="0.3 0.3 0.3"/>
            <body><joint name="{name}" axis="0 1 0"/><geom size="0.32" mass="20"/></body>
          </body>"""

    ground, asset, height = 'type="plane" size="0 0 1"', "", 0.55
    if terrain:
        (rows, columns), (wide, deep), (west, south) = (
            terrain.heights.shape,
            terrain.size,
            terrain.origin,
        )
        top, (cell, _) = terrain.heights.max(), terrain.cell
        size = f"{(wide - cell) / 2} {(deep - cell) / 2} {top} 1"
        asset = f'<asset><hfield name="land" nrow="{rows}" ncol="{columns}" size="{size}"/></asset>'
        ground = f'type="hfield" hfield="land" pos="{west + wide / 2} {south + deep / 2} 0"'
        height += 0.2 + terrain.heights[int(-south / cell), int(-west / cell)]
    places = [("fl", 1.2, 0.775), ("fr", 1.2, -0.775), ("rl", -1.5, 0.775), ("rr", -1.5, -0.775)]
    model = mujoco.MjModel.from_xml_string(f"""
      <mujoco><option timestep="0.001"/>{asset}
        <default><geom contype="1" conaffinity="0"/></default>
        <worldbody><geom {ground} contype="0" conaffinity="1"/>
          <body pos="0 0 {height}"><freejoint/><inertial pos="0 0 0" mass="1340" diaginertia="500 2000 2400"/>
            {"".join(corner(*place) for place in places)}
          </body>
        </worldbody>
        <actuator>
          <position joint="fl_steer" kp="20000"/><position joint="fr_steer" kp="20000"/>
          <velocity joint="rl" kv="20"/><velocity joint="rr" kv="20"/>
        </actuator>
      </mujoco>""")
    if terrain:
        model.hfield_data[:] = terrain.heights.ravel() / top
    data = mujoco.MjData(model)
    data.ctrl[2:] = speed / 0.32

    def step(steer: float) -> float:
        data.ctrl[:2] = steer
        mujoco.mj_step(model, data, nstep=10)
        return float(np.hypot(*data.qvel[:2]))

    return step
