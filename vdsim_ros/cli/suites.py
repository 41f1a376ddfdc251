"""`vdsim test` and `vdsim audit`."""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from vdsim_ros.cli.running import force_option, json_option, set_option, virtual_time_option
from vdsim_ros.cli.sweep import IN_OUR_FOLDER, count_jobs, worker_options
from vdsim_ros.cli.terminal import progress_line, say
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.signals import stop_requests
from vdsim_ros.files.outputs import check_outputs, writing_text

_USUAL_SAMPLES, _MOST_REPORTS, _MOST_LINES = 100, 100, 50
_PATH = click.Path(path_type=Path)


@click.command("test")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--junit", type=_PATH, metavar="FILE", help="Write a JUnit file with each case.")
@click.option("--out", type=_PATH, metavar="DIR", help="The folder of the page and the reports.")
@click.option("--samples", type=click.IntRange(1), metavar="N", help="Of each random case [100].")
@click.option("--baseline", type=_PATH, metavar="DIR", help="Compare with this earlier --out.")
@set_option
@worker_options
@virtual_time_option
@force_option
@json_option
def run_suite(paths: Sequence[str], junit: Path | None, as_json: bool, **given: Any) -> None:
    """Run every case of every scenario. A PATH is a scenario, a folder of them, or a bundled suite."""
    from vdsim_ros.analysis.suites import baseline, cases, statistics
    from vdsim_ros.checks.junit import JUNIT
    from vdsim_ros.view.templates import render

    folder = given["out"] or Path(time.strftime(f"test-%Y%m%d-%H%M%S-{os.getpid()}"))
    page, stored = folder / "index.html", folder / baseline.FILE_NAME
    with contextlib.redirect_stdout(sys.stderr):
        try:
            before = baseline.read_baseline(given["baseline"]) if given["baseline"] else None
            if before is not None and stored.resolve() in (
                place := given["baseline"].resolve(),
                place / stored.name,
            ):
                raise InputError("--out would overwrite the baseline; give it another folder")
            scenarios, others = cases.find_scenarios(paths)
            samples, flags = given["samples"] or _USUAL_SAMPLES, (given["lockstep"], given["arm"])
            members = cases.plan_suite(scenarios, _overrides(given), samples, *flags)
        finally:  # so that bad input leaves no earlier green behind
            check_outputs([(junit, JUNIT)], force=given["force"])
            _write_junit(junit, [], "the suite has not ended")
        if given["samples"] and not any(member.is_random for member in members):
            raise InputError("--samples needs a case with a random value, such as uniform(30, 70)")
        for other in others:
            say(f"{other} is left out, for it is no scenario", err=True)
        check_outputs([(page, IN_OUR_FOLDER), (stored, IN_OUR_FOLDER)])
        results, rates = _run_members(members, folder, given), []
    for member in members:
        own = [result for result in results if result["scenario"] == member.name]
        rates += [statistics.pass_rate(own)] if member.is_random else []
    failed = [result for result in results if not result["passed"]]
    summary = f"{len(results) - len(failed)} of {len(results)} cases passed"
    changes = [] if before is None else list(baseline.compare(results, before))
    content = {"format": baseline.FORMAT, "passed": not failed, "summary": summary}
    content |= {"cases": results, "rates": rates, "changes": changes, "out": str(folder)}
    with writing_text(stored) as file:
        json.dump(content, file)
    with writing_text(page) as file:
        file.write(render("suite.html", content | {"has_baseline": before is not None}))
    _write_junit(junit, results, None)
    lines = _first([f"FAIL  {r['name']}: {r['problem']}\n      {r['command']}" for r in failed])
    lines += _first([f"{how}: {name}: {what}" for how, name, what in changes])
    lines += ["nothing has changed since the baseline"] * (before is not None and not changes)
    lines += [*(rate["summary"] for rate in rates), f"the page is {page}", summary]
    _finish(content, lines, as_json)


@click.command()
@click.argument("scenario")
@set_option
@worker_options
@virtual_time_option
@json_option
def audit(scenario: str, as_json: bool, **given: Any) -> None:
    """Prove that a scenario can fail. Exits with 1 if it passes a sabotaged controller.

    Each axis of each controller is zeroed, reversed, and held at its first value.
    """
    from vdsim_ros.analysis.suites import audit as auditing
    from vdsim_ros.analysis.sweep.plan import Plan

    with contextlib.redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as folder:
        plan = Plan(scenario, _overrides(given), (), None, given["lockstep"], given["arm"])
        total = len(auditing.sabotages(plan.base.scenario)) + 1
        with _running([plan], total, Path(folder), given) as (runner, _):
            found = auditing.audit(plan, runner(plan))
    verdicts, lines = [one["verdict"] for one in found], []
    for one in found:
        whose = one["vehicle"] + "'s assist" * (one["role"] == "assist")
        detail = {auditing.CAUGHT: f" by {one['by']}", auditing.PASSES: f"\n      {one['command']}"}
        verdict = one["verdict"].replace(auditing.PASSES, "STILL PASSES")
        lines.append(
            f"{whose}, {one['axis']} {one['how']}: {verdict}{detail.get(one['verdict'], '')}"
        )
    caught, missed = map(verdicts.count, (auditing.CAUGHT, auditing.PASSES))
    summary = f"{caught} of {caught + missed} sabotages that changed the run were caught"
    summary = summary if caught + missed else "no sabotage changed the run, so nothing was shown"
    if (untried := auditing.untried(plan.base.scenario, found)) and caught + missed:
        summary += f", but none of {' or '.join(untried)} changed it, so that was not tested"
    passed = caught > 0 and not (missed or untried)
    content = {"passed": passed, "summary": summary, "sabotages": found}
    _finish(content, [*lines, summary], as_json)


def _overrides(given: dict[str, Any]) -> list[str]:
    return [*given["overrides"], *["ros.virtual_time=true"] * given["virtual_time"]]


@contextlib.contextmanager
def _running(plans: list[Any], total: int, folder: Path, given: dict[str, Any]) -> Iterator[Any]:
    """A function from a plan to one that runs its variants, and the executor that they share."""
    from vdsim_ros.analysis.sweep.journal import Journal
    from vdsim_ros.analysis.sweep.sweeper import Sweeper
    from vdsim_ros.analysis.sweep.workers import workers

    sweepers: list[Sweeper] = []
    with (
        stop_requests() as stop,
        workers(count_jobs(plans, total, given), given["scheduler"]) as pool,
        contextlib.closing(Journal(folder)) as journal,
        progress_line("cases", "runs") as show,
    ):

        def runner(plan: Any) -> Callable[[list[Any]], list[Any]]:
            done = sum(len(sweeper.rows) for sweeper in sweepers)
            sweepers.append(Sweeper(plan, journal, pool, stop, lambda n: show(done + n, total)))
            return sweepers[-1].run

        yield runner, pool[0]


def _run_members(members: list[Any], folder: Path, given: dict[str, Any]) -> list[dict[str, Any]]:
    """Each of the first failures is run again for its report, on this computer."""
    from vdsim_ros.analysis.sweep.workers import draw

    total, pages = sum(len(member.cases) for member in members), {}
    results: list[dict[str, Any]] = []
    jobs: list[Any] = []
    with _running([member.plan for member in members], total, folder, given) as (runner, executor):
        for old in (*folder.glob("failure-*.html"), folder / "index.html", folder / "suite.json"):
            old.unlink(missing_ok=True)
        for member in members:
            rows = runner(member.plan)(member.variants())
            for result, row in zip(member.results(rows), rows, strict=True):
                if not result["passed"] and row["sim_time_s"] and len(jobs) < _MOST_REPORTS:
                    jobs.append(member.plan.job(row["variant"]))
                    pages[len(results)] = str(folder.absolute() / f"failure-{len(jobs)}.html")
                results.append(result | {"report": None})
        with progress_line("reports of failures", "runs") as show:
            drawn = (map if given["scheduler"] else executor.map)(draw, jobs, pages.values())
            for done, _ in enumerate(drawn, 1):
                show(done, len(jobs))
    for number, page in pages.items():
        results[number]["report"] = Path(page).name if Path(page).exists() else None
    return results


def _write_junit(path: Path | None, results: list[dict[str, Any]], error: str | None) -> None:
    from vdsim_ros.checks.junit import write_junit
    from vdsim_ros.checks.results import RUN
    from vdsim_ros.checks.verdicts import Verdict

    told = [(RUN, not error, error or f"ran {len(results)} cases")]
    for case in results:
        said = case["problem"] or "; ".join(f"{c['name']}: {c['message']}" for c in case["checks"])
        told.append((case["name"], case["passed"], f"{said}\n{case['command']}"))
    verdicts = [Verdict(name, RUN, ok, None, "", None, None, text) for name, ok, text in told]
    if path:
        write_junit(verdicts, sum(case["sim_time_s"] for case in results), path, "vdsim test")


def _first(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + [f"and {rest} more, which the page lists"] * (rest > 0)


def _finish(content: dict[str, Any], lines: list[str], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(content))
    for line in [] if as_json else "\n".join(lines).splitlines():
        say(line)
    sys.exit(0 if content["passed"] else 1)
