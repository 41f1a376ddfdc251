"""Join an FMU's variables to signals, in their units, and check the values of its parameters."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vdsim_ros.core.errors import InputError, SettingError, suggest, under_key
from vdsim_ros.files.units import to_si

_WITH_UNIT = re.compile(r"\s*(.*?)\s*(?:\[(.*)\])?\s*", re.DOTALL)
_MOST_SIGNALS = 500  # which keeps a step within one message to the FMU's process
_BASES = ("kg", "m", "s", "rad", "A", "K", "mol", "cd")
_DIMENSIONS = {  # the powers of kg, m, s and rad in each unit that a signal can have
    "1": (0, 0, 0, 0),
    "m": (0, 1, 0, 0),
    "s": (0, 0, 1, 0),
    "rad": (0, 0, 0, 1),
    "deg": (0, 0, 0, 1),
    "1/m": (0, -1, 0, 0),
    "m/s": (0, 1, -1, 0),
    "rad/s": (0, 0, -1, 1),
    "m/s^2": (0, 1, -2, 0),
    "N": (1, 1, -2, 0),
    "N m": (1, 2, -2, 0),
}
REALS = ("Real", "Float64", "Float32")
WHOLE = {  # the least and the greatest value of each type that is not real
    **{f"Int{n}": (-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)},
    **{f"UInt{n}": (0, 2**n - 1) for n in (8, 16, 32, 64)},
    **dict.fromkeys(("Integer", "Enumeration"), (-(2**31), 2**31 - 1)),
    "Boolean": (0, 1),
}


class Wire(NamedTuple):
    """One number of a variable. The signal's value is `factor` times that number, plus `offset`."""

    variable: Any
    signal: str
    factor: float
    offset: float


def join(
    model: Any, causality: str, given: Mapping[str, Any], units: Mapping[str, str]
) -> list[Wire]:
    """`given` maps variables to signals, and `units` has the unit of each signal that may be used."""
    variables = _by_name(model)
    wires: list[Wire] = []
    fitting = [name for name, variable in variables.items() if variable.causality == causality]
    for name, signals in given.items():
        with under_key(name):
            if name not in fitting:
                raise SettingError(
                    "", f"is not an {causality} of the FMU; {suggest(name, fitting)}"
                )
            variable = variables[name]
            if variable.type not in (*REALS, *WHOLE):
                raise SettingError("", f"is of the type {variable.type}, and a signal is a number")
            if any(wire.variable is variable for wire in wires):
                raise SettingError("", f"is another name of {variable.name}, which is given too")
            for text in _one_for_each(variable, signals):
                signal, unit = _WITH_UNIT.fullmatch(str(text)).groups()  # type: ignore[union-attr]
                if signal not in units:
                    problem = f"must be a signal that can be an {causality} here"
                    raise SettingError("", f"{problem}; {suggest(signal, units)}", signal)
                wires.append(Wire(variable, signal, *_scale(model, variable, unit, units[signal])))
    if len(wires) > _MOST_SIGNALS:
        raise SettingError("", f"can have up to {_MOST_SIGNALS} signals", len(wires))
    return wires


def start_values(model: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """As FMPy takes them. They are in the FMU's own units."""
    from fmpy.simulation import settable_in_initialization_mode, settable_in_instantiated

    variables = {
        name: variable
        for name, variable in _by_name(model).items()
        if settable_in_instantiated(variable) or settable_in_initialization_mode(variable)
    }
    found = {}
    for name, given in params.items():
        with under_key(name):
            if name not in variables:
                raise SettingError("", f"is not a parameter of the FMU; {suggest(name, variables)}")
            variable = variables[name]
            if variable.causality == "structuralParameter":
                raise SettingError("", "is structural, so it must be set when the FMU is exported")
            values = [_checked(variable, value) for value in _one_for_each(variable, given)]
            found[variable.name] = values if variable.shape else values[0]
    return found


def _by_name(model: Any) -> dict[str, Any]:
    return {
        named.name: variable
        for variable in model.modelVariables
        for named in (variable, *variable.aliases)
    }


def _one_for_each(variable: Any, given: Any) -> list[Any]:
    values, size = list(_flat(given)), math.prod(variable.shape or ())
    if len(values) != size:
        problem = f"is an array, and needs a list of {size}" if size > 1 else "takes one value"
        raise SettingError("", problem, given)
    return values


def _flat(given: Any) -> Iterator[Any]:
    if isinstance(given, list):
        for item in given:
            yield from _flat(item)
    else:
        yield given


def _checked(variable: Any, value: Any) -> Any:
    if variable.type in ("String", "Boolean"):
        kind, words = (str, "text") if variable.type == "String" else (bool, "true or false")
        if not isinstance(value, kind):
            raise SettingError("", f"must be {words}", value)
        return value
    if variable.type not in (*REALS, *WHOLE):
        raise SettingError("", f"is of the type {variable.type}, which cannot be set")
    if type(value) not in (int, float) or not abs(value) < 1e308:
        raise SettingError("", "must be a finite number", value)
    if variable.type in WHOLE and value != int(value):
        raise SettingError("", "must be a whole number", value)
    low, high = WHOLE.get(variable.type, (-math.inf, math.inf))
    low = max(low, float(_declared(variable, "min") or low))
    high = min(high, float(_declared(variable, "max") or high))
    if not low <= value <= high:
        raise SettingError("", f"must be from {low:g} to {high:g}", value)
    return value


def _declared(variable: Any, attribute: str) -> Any:
    return getattr(variable, attribute) or getattr(variable.declaredType, attribute, None)


def _scale(model: Any, variable: Any, written: str | None, si_unit: str) -> tuple[float, float]:
    """From the variable's unit, or from that which the scenario has `written` after the signal."""
    name = _declared(variable, "unit")
    own = _defined_scale(model, name, si_unit) if name else None
    if written is None:
        if name and not own:
            problem = f"is in {name}, which cannot be turned into the signal's {si_unit}"
            raise SettingError("", f"{problem}; if it can, write `signal [unit]`")
        return own or (1.0, 0.0)
    try:
        factor = to_si(written, si_unit)
    except InputError as error:
        raise SettingError("", str(error)) from None
    if own and not math.isclose(own[0], factor, rel_tol=1e-3):
        raise SettingError("", f"is in {name}, says the FMU", written)
    return own or (factor, 0.0)


def _defined_scale(model: Any, name: str, si_unit: str) -> tuple[float, float] | None:
    """A known name comes first, since exporters often leave a unit's definition empty."""
    with contextlib.suppress(InputError):
        return to_si(name, si_unit), 0.0
    base = next((unit.baseUnit for unit in model.unitDefinitions if unit.name == name), None)
    powers = tuple(getattr(base, key, None) for key in _BASES)
    if not base or powers != (*_DIMENSIONS[si_unit], 0, 0, 0, 0) or not 0 < abs(base.factor) < 1e99:
        return None
    per_base = to_si("rad", "deg") if si_unit == "deg" else 1.0
    return base.factor * per_base, base.offset * per_base
