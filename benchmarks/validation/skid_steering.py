"""`skid_rover` against a MuJoCo rover whose wheels touch the ground by MuJoCo's own contacts.

Its wheels have flywheels, so that they keep their speeds as ours do. Sliding contacts hop in MuJoCo, and
each landing stalls a light wheel under a soft servo, which then turns the rover by up to 40 % less.
"""

import mujoco
import numpy as np

from vdsim_ros import CmdL6, load_vehicle, make_sim_session
from vdsim_ros.vehicle.layout import Layout

ROVER = load_vehicle("skid_rover")
COMMANDS = [(0.0, 1.0), (0.0, 3.0), (0.5, 0.5), (1.0, 2.0), (-0.5, 1.0)]  # m/s and rad/s
ROADS = (1.0, 0.4)


def theirs(speed: float, yaw_rate: float, mu: float) -> float:
    """The mean yaw rate from 2 to 4 s, with each wheel held at its speed of rolling."""
    corners, wheel, body = Layout(ROVER).corners, ROVER.wheel, ROVER.inertia
    own_yaw = body.yaw - sum(wheel.mass * (c.x**2 + c.y**2) for c in corners)
    wheels = "".join(
        f"""<body pos="{c.x} {c.y} {wheel.radius}">
          <joint name="{c.name}" axis="0 1 0" armature="1"/>
          <geom type="sphere" size="{wheel.radius}" mass="{wheel.mass}"/></body>"""
        for c in corners
    )
    servos = "".join(f'<velocity joint="{c.name}" kv="1000"/>' for c in corners)
    model = mujoco.MjModel.from_xml_string(f"""
      <mujoco><option timestep="0.001" cone="elliptic" integrator="implicitfast"/>
        <default><geom friction="{mu * ROVER.tire.lateral.D} 0 0"/></default>
        <worldbody><geom type="plane" size="0 0 1"/>
          <body><freejoint/>
            <inertial pos="0 0 {ROVER.com_height}" mass="{ROVER.mass - 4 * wheel.mass}"
              diaginertia="{body.roll} {body.pitch} {own_yaw}"/>{wheels}
          </body></worldbody><actuator>{servos}</actuator></mujoco>""")
    data = mujoco.MjData(model)
    spins = np.array([(speed - yaw_rate * c.y) / wheel.radius for c in corners])
    rates = []
    for tick in range(400):
        data.ctrl = spins * min(tick / 100, 1.0)
        mujoco.mj_step(model, data, nstep=10)
        rates.append(data.qvel[5])
    return float(np.mean(rates[200:]))


def ours(speed: float, yaw_rate: float, mu: float) -> float:
    rover = make_sim_session(ROVER, world={"mu": mu})
    rover.set_input(CmdL6(speed, yaw_rate=yaw_rate))
    return float(np.mean([rover.tick() or rover.state().yaw_rate for _ in range(400)][200:]))


def table() -> list[tuple[float, ...]]:
    """Each command, and our yaw rate over MuJoCo's, less 1, on each road."""
    return [
        (*command, *(ours(*command, mu) / theirs(*command, mu) - 1 for mu in ROADS))
        for command in COMMANDS
    ]
