import csv
import json
import math
import os
import shlex
import signal
import subprocess
import time

import pytest
from helpers import VDSIM, one_car, vdsim, write_scenario

from vdsim_ros.analysis.sweep.plan import Plan, parse_axis

DELAY = "vehicles.ego.actuator.steer.dead_time_s"
GRID = [
    "demo",
    "--set",
    "vehicles.ego.hardware=null",
    "--set",
    "duration_s=25",
    "--vary",
    f"{DELAY}=0:0.9:0.3",
    "--seeds",
    3,
]


def sweep(folder, *arguments):
    done = vdsim("sweep", *arguments, "--out", folder, "--json")
    return done.returncode, json.loads(done.stdout)


def start_sweep(folder, *arguments):
    """Returns once some results are on disk, and most are not."""
    command = list(map(str, [*VDSIM, "sweep", *arguments, "--out", folder, "--json"]))
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (folder / "results.jsonl").exists():
        time.sleep(0.01)
    while process.poll() is None and (folder / "results.jsonl").read_text().count("\n") < 2:
        time.sleep(0.01)
    assert process.poll() is None, process.stderr.read()
    return process


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    status, result = sweep(folder, *GRID, "--jobs", 1)
    assert status == 1 and [row["passed"] for row in result["rows"]][::11] == [True, False]
    return folder, result["rows"]


def test_the_table_the_plot_and_the_command_that_repeats_a_failure(alone):
    folder, rows = alone
    table = list(csv.DictReader((folder / "results.csv").open()))
    assert [(row[DELAY], row["seed"]) for row in table[2:4]] == [("0", "3"), ("0.3", "1")]
    assert (folder / "results.png").read_bytes().startswith(b"\x89PNG")
    shown = vdsim("sweep", *GRID, "--out", folder).stdout
    assert "12 of them from before" in shown and f"failed: {rows[-1]['command']}" in shown
    assert (
        json.loads(vdsim(*shlex.split(rows[-1]["command"])[1:], "--json").stdout)["checks"]
        == rows[-1]["checks"]
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_two_processes_give_the_same_rows_also_when_interrupted_and_resumed(
    alone, tmp_path, number
):
    process = start_sweep(tmp_path, *GRID, "--jobs", 2)
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)  # which ends only when the workers have gone too
    assert "Traceback" not in errors and (number == signal.SIGKILL or "--out" in errors)
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"format": 1, "key": "cut sh')
    assert sweep(tmp_path, *GRID, "--jobs", 2)[1]["rows"] == alone[1]
    assert (tmp_path / "results.jsonl").read_text().count("\n") == 13


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_rows(alone, tmp_path):
    if not os.environ.get("CI"):
        pytest.importorskip("distributed", reason="Dask is not installed")
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        process = start_sweep(tmp_path, *GRID, "--scheduler", cluster.scheduler_address)
        os.kill(victim, signal.SIGKILL)
        assert (tmp_path / "results.jsonl").read_text().count("\n") < 12
        output, _ = process.communicate(timeout=200)
    assert json.loads(output)["rows"] == alone[1]


def test_a_changed_scenario_reuses_nothing(tmp_path):
    for limit, status in ((10, 0), (1, 1)):
        path = write_scenario(
            tmp_path,
            one_car(
                {"start": {"speed": 5}, "commands": {"await_node": False}},
                duration_s=1,
                checks=[{"type": "speed", "max": limit}],
            ),
        )
        assert sweep(tmp_path / "out", path, "--seeds", 1)[0] == status


def test_runs_with_no_checks_are_not_said_to_have_passed(tmp_path):
    done = vdsim(
        "sweep", write_scenario(tmp_path, one_car(duration_s=0.1)), "--seeds", 1, cwd=tmp_path
    )
    assert done.returncode == 0 and "0 of 1 runs passed, and 1 had no checks" in done.stdout


def test_the_margin_of_pure_pursuit_is_its_analytic_delay_margin(tmp_path):
    """On a straight line the loop is (2 a s + 2 a²) / s², with a = speed / look-ahead."""
    a = 10 / 8
    crossover = a * math.sqrt(2 + 2 * math.sqrt(2))
    analytic = (
        math.atan(crossover / a) / crossover - 0.01 / 2
    )  # holding a command for a tick delays it by half
    handling = {"lookahead_min": 8, "lookahead_s": 0, "prediction_s": 0, "filter_tau_s": 0}
    entry = {
        "model": {"handling": handling},
        "level": "K",
        "start": {"y": 0.05, "speed": 10},
        "driver": {"path": "straight", "speed": 10},
    }
    path = write_scenario(
        tmp_path,
        one_car(entry, duration_s=100, checks=[{"type": "path_error", "max": 0.05, "after_s": 90}]),
    )
    done = vdsim("sweep", path, "--margin", f"{DELAY}=0:1:0.002", "--out", tmp_path / "out")
    words = done.stdout.splitlines()[-1].split()
    assert (
        " ".join(words[:3] + words[4:]) == "passes up to s of steer dead time"
        and done.returncode == 0
    )
    assert float(words[3]) == pytest.approx(analytic, rel=0.05)
    assert sweep(tmp_path / "out", path, "--margin", f"{DELAY}=0:1:0.002", "--require", 0.6)[0] == 1
    assert sweep(tmp_path / "out", path, "--margin", f"{DELAY}=1:2")[1]["margin"][
        "summary"
    ].startswith("fails already")


def test_parallel_ros_runs_do_not_see_each_other(ros, tmp_path, request):
    """Each is what it would be alone: stacks that shared topics would time out or differ."""
    gate = [
        request.config.rootpath / "examples" / "gate.yaml",
        "--set",
        "duration_s=5",
        "--vary",
        "vehicles.ego.start.y=1,-2",
    ]
    _, together = sweep(tmp_path / "out", *gate, "--jobs", 2)
    assert [row["error"] for row in together["rows"]] == [None, None]
    repeated = ros.start(*VDSIM, *shlex.split(together["rows"][1]["command"])[1:], "--json")
    repeated.wait()
    assert (
        repeated.result["checks"] == together["rows"][1]["checks"] != together["rows"][0]["checks"]
    )


def test_the_quick_basis_of_a_resumed_run_is_that_of_its_job_or_none(tmp_path):
    plan = Plan("demo", ["duration_s=1"], ["world.bank=0,0.1", "world.mu=0.5,1"], 2, False)
    keys = [plan.job(variant).basis.key for variant in plan.variants()]
    assert [plan.quick_basis(variant).key for variant in plan.variants()] == keys
    assert len(set(keys)) == 8
    assert plan.quick_basis({"vehicles.ego.driver.path": "straight"}) is None
    (tmp_path / "road.csv").write_text("latitude,longitude\n50,8\n50.001,8\n50.002,8\n")
    in_degrees = [f"vehicles.ego.driver.path={tmp_path}/road.csv", "checks=[]"]
    assert Plan("demo", in_degrees, [], 2, False).quick_basis({"seed": 1}) is None


def test_axes():
    assert parse_axis("a=0:0.3:0.1") == ("a", [0, 0.1, 0.2, 0.3])
    assert parse_axis("a=K, L2,1e-3") == ("a", ["K", "L2", 0.001])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "say what to sweep"),
        (["--vary", "seed=0:1e9:1"], "may have 100000 runs"),
        (["--vary", "seed=1:5"], "first:last:step"),
        (["--vary", "world.mu=1,-1"], "world.mu: must be at least"),
        (["--margin", "world.muu=1:0.1"], "did you mean 'mu'"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(tmp_path, arguments, words):
    done = vdsim("sweep", "demo", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr and not list(tmp_path.iterdir())
