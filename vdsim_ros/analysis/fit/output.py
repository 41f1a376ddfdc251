"""A fit as files: YAML for a scenario, and a plot."""

import os
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.fit.solver import Fit
from vdsim_ros.core.errors import InputError
from vdsim_ros.files import outputs
from vdsim_ros.files.yaml_files import format_yaml

_PICTURES = (".png", ".svg", ".pdf")
_SETTINGS = outputs.OutputKind("a fit", rb"# Made by `vdsim fit`\. RMS error on held-out data: ")
_MAKER = "vdsim fit"
# Release 0.1.0 did not sign its plots. They are Matplotlib's, of 1000 by 500 pixels or 10 by 5 inches.
_PLOT = outputs.OutputKind(
    "a plot",
    rb"(\x89PNG|<\?xml|%PDF).*vdsim fit"
    rb"|\x89PNG.{8}IHDR\x00\x00\x03\xe8\x00\x00\x01\xf4.{17}Software\x00Matplotlib"
    rb"|<\?xml.*Matplotlib.*RMS held out"
    rb"|%PDF.*/MediaBox \[ 0 0 720 360 \].*Matplotlib",
)


def check_outputs(out: Path | None, plot: Path | None, *, vehicle: bool, force: bool) -> None:
    """Refuse, before the fit, a file that it reads, that is a user's own, or that cannot be written."""
    if plot and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"{plot}: a plot's name must end in {', '.join(_PICTURES)}")
    if out and out.is_dir():
        raise InputError(f"{out}: cannot be written: it is a folder")
    suffixes = ("", ".actuator", ".sensors") if vehicle else ("",)
    files = [(_beside(out, suffix), _SETTINGS) for suffix in suffixes if out]
    outputs.check_outputs([*files, (plot, _PLOT)], force=force)


def fitted_settings(fit: Fit, out: Path | None) -> dict[str, Any]:
    """Dotted keys of a scenario's vehicle that put the fit to use, and leave all else as it is.

    A preset file would take the place of the vehicle's own preset, so its values are listed instead.
    """
    settings: dict[str, Any] = {}
    for key, value in fit.entry.items():
        if "body" in fit.files.get(value, {}):
            for group, values in fit.files[value]["body"].items():
                settings |= {f"{key}.{group}.{name}": number for name, number in values.items()}
        elif value not in fit.files:
            settings[key] = value
        elif out:
            settings[key] = str(_beside(out, value))
        else:
            return {}
    return settings


def write_yaml(fit: Fit, out: Path) -> dict[str, str]:
    """Returns a whole vehicle for a scenario, which is ideal in all that was not fitted."""
    figures = fit.to_dict()
    error = f"{fit.written_rms or figures['held_out_rms']:.3g} {fit.unit}".rstrip()
    remarks = [f"Made by `vdsim fit`. RMS error on held-out data: {error}.", *fit.warnings]
    remarks += fit.longitudinal.warnings if fit.longitudinal else []
    heading = "".join(f"# {''.join(filter(str.isprintable, remark))}\n" for remark in remarks)
    for suffix, content in fit.files.items():
        if os.path.isabs(base := content.get("base", "")):
            content = content | {
                "base": os.path.join(".", os.path.relpath(base, out.resolve().parent))
            }
        with outputs.writing_text(_beside(out, suffix)) as file:
            file.write(heading + format_yaml(content))
    return {
        key: str(_beside(out, value)) if value in fit.files else value
        for key, value in fit.entry.items()
    }


def write_plot(fit: Fit, path: Path) -> None:
    from matplotlib.figure import Figure

    fits = [fit, *filter(None, [fit.longitudinal])]
    figure = Figure(figsize=(10, 5 * len(fits)), layout="constrained")
    axes = figure.subplots(2 * len(fits), sharex=True, height_ratios=(3, 2) * len(fits))
    for one, above, below in zip(fits, axes[::2], axes[1::2], strict=True):
        _draw(one, above, below)
    with outputs.writing(path) as draft:
        figure.savefig(draft, dpi=100, format=path.suffix[1:].lower(), metadata={"Title": _MAKER})


def _draw(fit: Fit, above: Any, below: Any) -> None:
    figures, (times, measured) = fit.to_dict(), fit.measured
    above.plot(times, measured, color="0.15", linewidth=1.6, label="log")
    above.plot(times, fit.predicted, color="tab:orange", linewidth=0.9, label="fit")
    for prediction, name, key, color in (
        (fit.baseline, fit.baseline_name, "baseline_rms", "0.7"),
        (fit.predicted, "fit", "held_out_rms", "tab:orange"),
    ):
        label = f"{name}: {figures[key]:.3g} {fit.unit} RMS held out"
        below.plot(times, prediction - measured, color=color, linewidth=0.9, label=label)
    for axes, name, shade in ((above, fit.quantity, "held out"), (below, "Error", None)):
        axes.axvspan(times[fit.split], times[-1], color="tab:blue", alpha=0.08, label=shade)
        axes.set_ylabel(f"{name}, {fit.unit}" if fit.unit else name)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, borderpad=0)
    below.set(xlabel="Time, s", xlim=(times[0], times[-1]))


def _beside(out: Path, suffix: str) -> Path:
    return out.with_name(f"{out.stem}{suffix}{out.suffix}")
