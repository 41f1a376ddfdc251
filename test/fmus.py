"""FMUs for tests, built by pythonfmu (FMI 2) and pythonfmu3 (FMI 3)."""

import subprocess
import sys
import zipfile

CRUISE = """
import ctypes, os, time
from pythonfmu import Boolean, Fmi2Causality as Is, Fmi2Slave, Fmi2Variability, Integer, Real, String
from pythonfmu.enums import Fmi2Status

STEPS = []

class Cruise(Fmi2Slave):
    def __init__(self, **given):
        super().__init__(**given)
        self.v = self.aim = self.pedal = self.angle = 0.0
        self.goal, self.mishap, self.count, self.on = 10.0, "", 0, False
        for name in ("v", "aim"):
            self.register_variable(Real(name, causality=Is.input))
        for name in ("pedal", "angle"):
            self.register_variable(Real(name, causality=Is.output))
        discrete, fixed = Fmi2Variability.discrete, Fmi2Variability.fixed
        self.register_variable(Boolean("on", causality=Is.output, variability=discrete))
        for kind, name in ((Real, "goal"), (String, "mishap"), (Integer, "count")):
            self.register_variable(kind(name, causality=Is.parameter, variability=fixed))

    def do_step(self, now, step):
        STEPS.append(now)
        assert len(STEPS) == round(now / step) + 1
        self.pedal, self.angle = min(max(0.5 * (self.goal - self.v), 0), 1), 0.01 * self.aim
        self.on = 0.5 <= now < 1
        if now >= 0.5:
            exec(self.mishap)
        return True
"""
WHEELS = """
import numpy as np
from pythonfmu3 import Dimension, Float64, Fmi3Causality as Is, Fmi3Slave, Fmi3Variability, Int32, Unit

class Wheels(Fmi3Slave):
    def __init__(self, **given):
        super().__init__(**given)
        self.spins, self.weights, self.mean, self.ticks = np.zeros(2), np.ones(2), 0.0, 0
        self.register_units([Unit("rev/s", s=-1, rad=1, factor=2 * np.pi), Unit("kgf", kg=1, m=1, s=-2, factor=9.80665)])
        two = [Dimension(start="2")]
        self.register_variable(Float64("spins", causality=Is.input, dimensions=two, setter=lambda x: np.copyto(self.spins, x), unit="rev/s"))
        self.register_variable(Int32("ticks", causality=Is.input, variability=Fmi3Variability.discrete))
        self.register_variable(Float64("weights", causality=Is.parameter, variability=Fmi3Variability.fixed, dimensions=two, setter=lambda x: np.copyto(self.weights, x)))
        self.register_variable(Float64("mean", causality=Is.output, unit="kgf"))

    def do_step(self, now, step):
        self.mean = float(np.dot(self.spins, self.weights)) + self.ticks
        return True
"""
CRUISING = {"inputs": {"v": "speed"}, "outputs": {"pedal": "throttle", "angle": "steer"}}


def build(folder, source, builder="pythonfmu"):
    name = source.split("class ")[1].partition("(")[0]
    (script := folder / f"{name.lower()}_model.py").write_text(source)
    command = [sys.executable, "-m", builder, "build", "-f", script, "-d", folder]
    subprocess.run(command, check=True, capture_output=True)
    return folder / f"{name}.fmu"


def repacked(fmu, to, change):
    """A copy in which each entry is what `change(name, data)` gives, or is left out for None."""
    with zipfile.ZipFile(fmu) as old, zipfile.ZipFile(to, "w") as new:
        for name in old.namelist():
            if (data := change(name, old.read(name))) is not None:
                new.writestr(name, data)
    return to


def described(fmu, to, old, new):
    """A copy with this text replaced in its description."""

    def change(name, data):
        if name != "modelDescription.xml":
            return data
        assert old in data.decode()
        return data.decode().replace(old, new)

    return repacked(fmu, to, change)
