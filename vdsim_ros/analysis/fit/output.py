"""A fit as files: YAML for a scenario, and a plot."""

import os
from collections.abc import Iterable
from pathlib import Path

from vdsim_ros.analysis.fit.solver import Fit
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.yaml_files import format_yaml

_SUFFIXES = ("", ".actuator", ".sensors")
_PICTURES = (".png", ".svg", ".pdf")


def check_outputs(out: Path | None, plot: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse, before the fit, a file that it reads or that could not be written."""
    if plot and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"{plot}: a plot's name must end in {', '.join(_PICTURES)}")
    if out and out.is_dir():
        raise InputError(f"{out}: cannot be written: it is a folder")
    taken = {path.resolve() for path in inputs}
    for path in [*(_beside(out, suffix) for suffix in _SUFFIXES if out), *filter(None, [plot])]:
        if path.resolve() in taken:
            raise InputError(
                f"{path}: is already one of this fit's files, and would be overwritten"
            )
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: cannot be written: its folder is missing or read-only")
        taken.add(path.resolve())


def write_yaml(fit: Fit, out: Path) -> dict[str, str]:
    """Returns the keys that a scenario's vehicle needs, to use the files."""
    figures = fit.to_dict()
    error = f"{figures['held_out_rms']:.3g} {fit.unit}".rstrip()
    remarks = [f"Made by `vdsim fit`. RMS error on held-out data: {error}.", *fit.warnings]
    heading = "".join(f"# {''.join(filter(str.isprintable, remark))}\n" for remark in remarks)
    for suffix, content in fit.files.items():
        if os.path.isabs(base := content.get("base", "")):
            content = content | {
                "base": os.path.join(".", os.path.relpath(base, out.resolve().parent))
            }
        path = _beside(out, suffix)
        try:
            path.write_text(heading + format_yaml(content), encoding="utf-8")
        except OSError as problem:
            raise InputError(f"{path}: cannot be written: {problem.strerror}") from None
    return {
        key: str(_beside(out, value)) if value in fit.files else value
        for key, value in fit.entry.items()
    }


def write_plot(fit: Fit, path: Path) -> None:
    from matplotlib.figure import Figure

    figures, (times, measured) = fit.to_dict(), fit.measured
    figure = Figure(figsize=(10, 5), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    above.plot(times, measured, color="0.15", linewidth=1.6, label="log")
    above.plot(times, fit.predicted, color="tab:orange", linewidth=0.9, label="fit")
    for prediction, name, key, color in (
        (fit.baseline, fit.baseline_name, "baseline_rms", "0.7"),
        (fit.predicted, "fit", "held_out_rms", "tab:orange"),
    ):
        label = f"{name}: {figures[key]:.3g} {fit.unit} RMS held out"
        below.plot(times, prediction - measured, color=color, linewidth=0.9, label=label)
    quantity = "Yaw rate" if fit.kind == "vehicle" else "Response"
    for axes, name, shade in ((above, quantity, "held out"), (below, "Error", None)):
        axes.axvspan(times[fit.split], times[-1], color="tab:blue", alpha=0.08, label=shade)
        axes.set_ylabel(f"{name}, {fit.unit}" if fit.unit else name)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, borderpad=0)
    below.set(xlabel="Time, s", xlim=(times[0], times[-1]))
    try:
        figure.savefig(path, dpi=100)
    except OSError as problem:
        raise InputError(f"{path}: cannot be written: {problem.strerror}") from None


def _beside(out: Path, suffix: str) -> Path:
    return out.with_name(f"{out.stem}{suffix}{out.suffix}")
