"""The Magic Formula of `.tir` files: PAC2002, MF 5.2 and MF 6.1.

The equations are those of Pacejka, Tire and Vehicle Dynamics, section 4.3.2, without turn slip and
the overturning moment. Slips, camber and forces have the file's own signs. The slip angle enters as
its tangent, and road friction scales LMUX and LMUY. Each curvature factor is held to 1, and combined
slip never reverses a force. `rolling` is 1 forward and -1 backward. Near rest it falls to 0, and
takes with it the forces that a tyre has at zero slip.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

COEFFICIENTS = """
    pcx1 pdx1 pdx2 pdx3 pex1 pex2 pex3 pex4 pkx1 pkx2 pkx3 phx1 phx2 pvx1 pvx2 ppx1 ppx2 ppx3 ppx4
    rbx1 rbx2 rbx3 rcx1 rex1 rex2 rhx1
    pcy1 pdy1 pdy2 pdy3 pey1 pey2 pey3 pey4 pey5 pky1 pky2 pky3 pky4 pky5 pky6 pky7 phy1 phy2 phy3
    pvy1 pvy2 pvy3 pvy4 ppy1 ppy2 ppy3 ppy4 ppy5
    rby1 rby2 rby3 rby4 rcy1 rey1 rey2 rhy1 rhy2 rvy1 rvy2 rvy3 rvy4 rvy5 rvy6
    qbz1 qbz2 qbz3 qbz4 qbz5 qbz9 qbz10 qcz1 qdz1 qdz2 qdz3 qdz4 qdz6 qdz7 qdz8 qdz9 qdz10 qdz11
    qez1 qez2 qez3 qez4 qez5 qhz1 qhz2 qhz3 qhz4 ppz1 ppz2 ssz1 ssz2 ssz3 ssz4
""".split()  # noqa: SIM905
SCALES = """
    lcx lmux lex lkx lhx lvx lgax lcy lmuy ley lky lhy lvy lgay lkyc lkzc ltr lres lgaz lxal lyka lvyka ls
""".split()  # noqa: SIM905
_LEAST = 0.1  # of a factor that camber lowers


class Range(Record):
    """The inputs for which a file was fitted. Past them, its forces are those at the limit."""

    low: float
    high: float


class Formula(Record):
    """A file's figures in SI units, with a field for each of COEFFICIENTS and SCALES."""

    version_61: int
    combined: int
    radius: float
    nominal_load: float  # times LFZO
    most_load: float  # past which the fit makes no sense, and the forces grow no further
    least_load: float  # under which the forces fall in proportion to the load
    kappa_range: Range
    alpha_range: Range  # of the tangent
    camber_range: Range
    pressure: float  # above the nominal, as a share of it

    def __getattr__(self, name: str) -> float:
        """Tells a type checker of the fields that are added below."""
        raise AttributeError(name)


Formula.__annotations__.update(dict.fromkeys(COEFFICIENTS + SCALES, float))


@jittable
def formula_forces(
    f: Formula, kappa: float, alpha: float, load: float, camber: float, mu: float, rolling: float
) -> tuple[float, float, float]:
    """Fx, Fy and Mz at a slip ratio and the tangent of a slip angle."""
    if load <= 0:
        return 0.0, 0.0, 0.0
    share = min(load / f.least_load, 1.0) if f.least_load else 1.0
    load, gamma = clamp(load, f.least_load, f.most_load), _within(camber, f.camber_range)
    kappa, alpha = _within(kappa, f.kappa_range), _within(alpha, f.alpha_range)
    dfz = load / f.nominal_load - 1
    fx, kx = _pure_longitudinal(f, kappa, load, dfz, gamma * f.lgax, mu * f.lmux, rolling)
    fy, ky, peak, shift = _pure_lateral(
        f, alpha, load, dfz, gamma * f.lgay, mu * f.lmuy, abs(rolling)
    )
    upright = fy  # MF 6.1 takes the moment from the force that there would be with no camber
    if f.version_61 and gamma:
        upright, _, _, _ = _pure_lateral(f, alpha, load, dfz, 0.0, mu * f.lmuy, abs(rolling))
    induced = along = 0.0
    if f.combined:
        b = (f.rbx1 + f.rbx3 * gamma * gamma) * _cos_atan(f.rbx2 * kappa) * f.lxal
        fx *= _weight(b, f.rcx1, f.rex1 + f.rex2 * dfz, alpha, f.rhx1)
        b = (f.rby1 + f.rby4 * gamma * gamma) * _cos_atan(f.rby2 * (alpha - f.rby3)) * f.lyka
        weight = _weight(b, f.rcy1, f.rey1 + f.rey2 * dfz, kappa, f.rhy1 + f.rhy2 * dfz)
        fy, upright = weight * fy, weight * upright
        induced = peak * (f.rvy1 + f.rvy2 * dfz + f.rvy3 * gamma) * f.lvyka * abs(rolling)
        if induced:
            induced *= _cos_atan(f.rvy4 * alpha) * math.sin(f.rvy5 * math.atan(f.rvy6 * kappa))
        along = kx / ky * kappa
    trail = _trail(f, alpha, along, load, dfz, gamma * f.lgaz, mu * f.lmuy)
    residual = _residual(f, alpha + shift, along, load, dfz, gamma * f.lgaz, mu * f.lmuy, ky / peak)
    arm = f.ssz1 + f.ssz2 * (fy + induced) / f.nominal_load + (f.ssz3 + f.ssz4 * dfz) * gamma
    moment = (residual - trail * upright) * _cos_atan(alpha) * rolling
    moment += f.combined * arm * f.radius * f.ls * fx
    return share * fx, share * (fy + induced), share * moment


@jittable
def _within(value: float, limits: Range) -> float:
    return clamp(value, limits.low, limits.high)


@jittable
def _cos_atan(x: float) -> float:
    return 1.0 / math.sqrt(1 + x * x)


@jittable
def _angle(c: float, e: float, x: float) -> float:
    """The argument of the formula's sine or cosine, where x is B times the slip."""
    return c * math.atan(x - min(e, 1.0) * (x - math.atan(x)) if e else x)


@jittable
def _weight(b: float, c: float, e: float, slip: float, shift: float) -> float:
    """The share of a pure force that the other slip leaves."""
    if not b:
        return 1.0
    at_zero = math.cos(_angle(c, e, b * shift))
    return max(math.cos(_angle(c, e, b * (slip + shift))), 0.0) / max(at_zero, _LEAST)


@jittable
def _pure_longitudinal(
    f: Formula, kappa: float, load: float, dfz: float, gamma: float, mu: float, rolling: float
) -> tuple[float, float]:
    """The force, and the slip stiffness."""
    dpi, shape = f.pressure, f.pcx1 * f.lcx
    slip = kappa + (f.phx1 + f.phx2 * dfz) * f.lhx * rolling
    peak = load * (f.pdx1 + f.pdx2 * dfz) * max(1 - f.pdx3 * gamma * gamma, _LEAST) * mu
    peak *= 1 + dpi * (f.ppx3 + f.ppx4 * dpi)
    stiffness = load * (f.pkx1 + f.pkx2 * dfz) * math.exp(f.pkx3 * dfz) * f.lkx
    stiffness *= 1 + dpi * (f.ppx1 + f.ppx2 * dpi)
    bend = (f.pex1 + dfz * (f.pex2 + f.pex3 * dfz)) * (1 - f.pex4 * math.copysign(1.0, slip))
    force = peak * math.sin(_angle(shape, bend * f.lex, stiffness / (shape * peak) * slip))
    return force + load * (f.pvx1 + f.pvx2 * dfz) * f.lvx * mu * rolling, stiffness


@jittable
def _pure_lateral(
    f: Formula, alpha: float, load: float, dfz: float, gamma: float, mu: float, rolling: float
) -> tuple[float, float, float, float]:
    """The force, the cornering stiffness, the peak, and how far zero force is from zero slip."""
    dpi, shape, squared = f.pressure, f.pcy1 * f.lcy, gamma * gamma
    peak = load * (f.pdy1 + f.pdy2 * dfz) * max(1 - f.pdy3 * squared, _LEAST) * mu
    peak *= 1 + dpi * (f.ppy3 + f.ppy4 * dpi)
    stiffest = f.nominal_load * (f.pky2 + f.pky5 * squared) * (1 + f.ppy2 * dpi)
    stiffness = f.pky1 * f.nominal_load * math.sin(f.pky4 * math.atan(load / stiffest)) * f.lky
    stiffness *= (1 + f.ppy1 * dpi) * max(1 - f.pky3 * abs(gamma), _LEAST)
    thrust = load * (f.pvy3 + f.pvy4 * dfz) * gamma * f.lkyc * mu
    lean = f.phy3 * gamma * f.lkyc
    if f.version_61:
        camber_stiffness = load * (f.pky6 + f.pky7 * dfz) * (1 + f.ppy5 * dpi) * f.lkyc
        lean = (camber_stiffness * gamma - thrust) / stiffness
    across = ((f.phy1 + f.phy2 * dfz) * f.lhy + lean) * rolling
    up = (load * (f.pvy1 + f.pvy2 * dfz) * f.lvy * mu + thrust) * rolling
    slip = alpha + across
    bend = 1 + f.pey5 * squared - (f.pey3 + f.pey4 * gamma) * math.copysign(1.0, slip)
    bend *= (f.pey1 + f.pey2 * dfz) * f.ley
    force = peak * math.sin(_angle(shape, bend, stiffness / (shape * peak) * slip))
    return force + up, stiffness, peak, across + up / stiffness


@jittable
def _trail(
    f: Formula, alpha: float, along: float, load: float, dfz: float, gamma: float, mu: float
) -> float:
    """The pneumatic trail. `along` is the slip ratio as an equivalent slip angle."""
    slip = alpha + f.qhz1 + f.qhz2 * dfz + (f.qhz3 + f.qhz4 * dfz) * gamma
    b = (f.qbz1 + dfz * (f.qbz2 + f.qbz3 * dfz)) * (1 + f.qbz4 * gamma + f.qbz5 * abs(gamma))
    b *= f.lky / mu
    peak = load / f.nominal_load * f.radius * (f.qdz1 + f.qdz2 * dfz) * f.ltr
    peak *= (1 - f.ppz1 * f.pressure) * (1 + gamma * (f.qdz3 + f.qdz4 * gamma))
    bend = 1 + (f.qez4 + f.qez5 * gamma) * 2 / math.pi * math.atan(b * f.qcz1 * slip)
    bend *= f.qez1 + dfz * (f.qez2 + f.qez3 * dfz)
    return peak * math.cos(_angle(f.qcz1, bend, b * math.sqrt(slip * slip + along * along)))


@jittable
def _residual(
    f: Formula,
    slip: float,
    along: float,
    load: float,
    dfz: float,
    gamma: float,
    mu: float,
    slope: float,
) -> float:
    """The moment that is left with no side force. `slope` is B C of the lateral force."""
    lean = (f.qdz8 + f.qdz9 * dfz) * (1 + f.ppz2 * f.pressure)
    lean += (f.qdz10 + f.qdz11 * dfz) * abs(gamma)
    peak = load * f.radius * mu * ((f.qdz6 + f.qdz7 * dfz) * f.lres + lean * gamma * f.lkzc)
    b = f.qbz9 * f.lky / mu + f.qbz10 * slope
    return peak * _cos_atan(b * math.sqrt(slip * slip + along * along))
