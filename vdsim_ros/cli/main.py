"""The `vdsim` command: its subcommands, and how errors become exit statuses."""

import atexit
import gc
import os
import sys

import click

from vdsim_ros.cli import bags, fit, link, running, suites, sweep
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.inputs import Inputs
from vdsim_ros.core.version import __version__

_OBJECTS_PER_COLLECTION = 200_000  # more than the imports make, and a command makes few cycles


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="vdsim")
@click.pass_context
def vdsim(context: click.Context) -> None:
    """A hardware-in-the-loop vehicle simulator for ROS 2.

    Exit status: 0 passed, 1 a check, the link or the run failed, 2 bad input.
    """
    context.with_resource(Inputs())


for _module in (running, link, bags, fit, sweep, suites):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            vdsim.add_command(_command)


def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # or leaving would search all that was made for cycles
    try:
        vdsim.main(arguments, prog_name="vdsim")
    except (InputError, RunError) as error:
        click.echo(f"vdsim: error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:  # such as a full disk, wherever it strikes
        where = f"{error.filename}: " if error.filename else ""
        click.echo(f"vdsim: error: {where}{error.strerror or error}", err=True)
        sys.exit(1)
