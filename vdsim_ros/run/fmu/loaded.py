"""An FMU whose library is loaded into this process: its start, its steps and its end."""

import ctypes
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from vdsim_ros.core.errors import RunError
from vdsim_ros.core.values import SECOND
from vdsim_ros.run.fmu.variables import WHOLE, Wire

_DISCARD, _TERMINATED = 2, 3  # FMI 2's fmi2Discard and fmi2Terminated
_ENDED = "asked to end the simulation"
Call = tuple[Callable[..., int], tuple[Any, ...], Any, list[tuple[int, int, Wire]]]
"""A get or set function, its arguments, its array, and each wire's place there and among all."""


class Loaded:
    """`period` is in nanoseconds. A step's arguments are made once, for making them is most of it."""

    def __init__(
        self,
        model: Any,
        folder: Path,
        log: Callable[..., None],
        period: int,
        inputs: Sequence[Wire],
        outputs: Sequence[Wire],
    ) -> None:
        import fmpy

        self._model, self._period, self._steps = model, period, 0
        self._version = 2 if model.fmiVersion == "2.0" else 3
        hides_errors = "PythonFMU" in (model.generationTool or "")  # unless its log is on
        self._fmu = fmpy.instantiate_fmu(
            str(folder), model, "CoSimulation", debug_logging=hides_errors, logger=log
        )
        self._instance = ctypes.c_void_p(self._fmu.component)
        self._setters = list(self._calls("Set", inputs))
        self._getters = list(self._calls("Get", outputs))
        self._do_step, self._time = _unchecked(self._function("DoStep")), ctypes.c_double()
        self._ends, self._is_early = ctypes.c_bool(), ctypes.c_bool()
        results = (ctypes.c_bool(), self._ends, self._is_early, ctypes.c_double())
        self._arguments = (
            *(self._instance, self._time, ctypes.c_double(period / SECOND), True),
            *(ctypes.byref(one) for one in results if self._version == 3),
        )

    def initialize(self, start: Mapping[str, Any], values: Sequence[float]) -> None:
        from fmpy import simulation

        fmu, model = self._fmu, self._model
        if self._version == 2:
            fmu.setupExperiment(startTime=0.0)
        left = simulation.apply_start_values(fmu, model, start, simulation.settable_in_instantiated)
        fmu.enterInitializationMode()
        simulation.apply_start_values(fmu, model, left)
        self._set(values)
        fmu.exitInitializationMode()

    def step(self, values: Sequence[float]) -> list[float]:
        """Set the inputs, take one step, and read the outputs. Both are in the signals' units."""
        self._set(values)
        self._time.value = self._steps * self._period / SECOND
        if (status := self._do_step(*self._arguments)) > 1:
            discarded = self._version == 2 and status == _DISCARD
            if discarded and self._fmu.getBooleanStatus(_TERMINATED):
                raise RunError(_ENDED)
            raise _failure(self._do_step, status)
        if self._ends or self._is_early:
            raise RunError(_ENDED if self._ends else "returned early")
        self._steps += 1
        found = []
        for get, arguments, array, wires in self._getters:
            if (status := get(*arguments)) > 1:
                raise _failure(get, status)
            for place, _, (variable, _, factor, offset) in wires:
                if not math.isfinite(number := array[place] * factor + offset):
                    raise RunError(f"gave {number} as {variable.name}")
                found.append(number)
        return found

    def terminate(self) -> None:
        """Its library stays loaded, since many crash when they are unloaded."""
        self._fmu.terminate()
        self._function("FreeInstance")(self._fmu.component)

    def _set(self, values: Sequence[float]) -> None:
        for set_them, arguments, array, wires in self._setters:
            for place, index, wire in wires:
                number = (values[index] - wire.offset) / wire.factor
                array[place] = _whole(number, wire) if wire.variable.type in WHOLE else number
            if (status := set_them(*arguments)) > 1:
                raise _failure(set_them, status)

    def _function(self, name: str) -> Any:
        """The library's own, to which FMPy has given its types."""
        return getattr(self._fmu.dll, f"fmi{self._version}{name}")

    def _calls(self, verb: str, wires: Sequence[Wire]) -> Iterator[Call]:
        """One for each run of wires of one type."""
        size = ctypes.c_size_t
        for kind, group in itertools.groupby(enumerate(wires), lambda pair: pair[1].variable.type):
            if kind == "Enumeration":
                kind = "Integer" if self._version == 2 else "Int64"
            run = [(place, *pair) for place, pair in enumerate(group)]
            function = self._function(verb + kind)
            variables = dict.fromkeys(wire.variable for *_, wire in run)
            references = (ctypes.c_uint * len(variables))(*(v.valueReference for v in variables))
            array = (function.argtypes[3]._type_ * len(run))()
            arguments = (self._instance, references, size(len(variables)), array, size(len(run)))
            yield _unchecked(function), arguments[: len(function.argtypes)], array, run


def _unchecked(function: Any) -> Any:
    """The same function, for arguments that have their C types already."""
    bare = type(function)(ctypes.cast(function, ctypes.c_void_p).value)
    bare.__name__ = function.__name__
    return bare


def _failure(function: Any, status: int) -> Exception:
    from fmpy.fmi1 import FMICallException

    error: Exception = FMICallException(function.__name__, status)
    return error


def _whole(number: float, wire: Wire) -> int:
    low, high = WHOLE[wire.variable.type]
    if not low <= round(number) <= high:
        name, kind = wire.variable.name, wire.variable.type
        raise RunError(f"cannot hold {wire.signal}, {number:g}, in the {kind} {name}")
    return round(number)
