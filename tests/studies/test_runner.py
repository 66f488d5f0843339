import os
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
import xarray as xr

from jaxfs.studies.running import workers
from jaxfs.studies.running.runner import run_study


def square(x, log=None):
    if log is not None:
        with Path(log).open("a") as file:
            file.write(f"{x}\n")
    return xr.Dataset({"y": x**2})


def where(*ignored):
    return xr.Dataset({"pid": os.getpid(), "cores": os.environ.get("PJRT_NPROC", "")})


def third(x):
    return xr.Dataset({"y": jnp.asarray(x) / 3})


def needs(path):
    return square(int(Path(path).read_text()))


def die(caller):
    assert os.getpid() != caller
    os.kill(os.getpid(), signal.SIGKILL)


def values(study):
    return {name: result.y.item() for name, result in study.results.items()}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_only_new_or_damaged_cells_run(tmp_path):
    log, folder = tmp_path / "log", tmp_path / "cells"
    run_study({x: partial(square, x, log) for x in (1, 2)}, directory=folder)
    cells = {"a": partial(square, 2, log), 1: partial(square, 3, log), 2: partial(square, 3, log)}
    study = run_study(cells, directory=folder)
    assert (values(study), study.n_reused) == ({"a": 4, 1: 9, 2: 9}, 1)
    assert log.read_text().split() == ["1", "2", "3"]
    for path in folder.iterdir():
        path.write_text("{")
    assert values(run_study(cells, directory=folder)) == values(study)


def test_a_failure_stops_nothing_and_is_tried_again(tmp_path):
    cells = {"bad": partial(needs, tmp_path / "x"), "odd": dict, "good": partial(square, 2)}
    study = run_study(cells, directory=tmp_path)
    assert values(study) == {"good": 4}
    assert study.failures["bad"].startswith("FileNotFoundError")
    assert "not dict" in study.failures["odd"]
    (tmp_path / "x").write_text("5")
    assert values(run_study(cells, directory=tmp_path)) == {"bad": 25, "good": 4}


KILLED = """
import functools, pathlib, time, xarray
from jaxfs.studies.running.runner import run_study

def cell(x):
    with open("log", "a") as log:
        print(x, file=log)
    while x == 3 and pathlib.Path("hold").exists():
        time.sleep(0.01)
    return xarray.Dataset({"y": x / 7})

study = run_study({x: functools.partial(cell, x) for x in range(6)}, directory="cells", n_jobs=1)
print([result.y.item() for result in study.results.values()])
"""


def test_a_killed_study_loses_only_the_cell_in_flight(tmp_path):
    command, log = [sys.executable, "-c", KILLED], tmp_path / "log"
    log.touch()
    (tmp_path / "hold").touch()
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            wait_until(lambda: "3" in log.read_text())
        finally:
            process.kill()
    (tmp_path / "hold").unlink()
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed.strip() == str([x / 7 for x in range(6)])
    assert "".join(log.read_text().split()) == "0123345"


def test_a_short_study_starts_no_workers():
    study = run_study({x: partial(where, x) for x in range(4)})
    assert {result.pid.item() for result in study.results.values()} == {os.getpid()}


def test_a_long_study_moves_to_workers_that_share_the_cores(monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE", 0)
    monkeypatch.setattr(workers, "_WORKER_BYTES", 1)
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers.jax, "default_backend", lambda: "cpu")
    cells = {x: partial(where, x) for x in range(3)} | {3: partial(where, threading.Lock())}
    results = run_study(cells).results
    assert [result.pid == os.getpid() for result in results.values()] == [True, False, False, True]
    assert results[1].cores == "1"


def test_workers_keep_float64_and_outlive_a_cell_that_kills_one():
    with jax.enable_x64(True):
        tenth = jnp.array(0.1)
    cells = {
        "dies": partial(die, os.getpid()),
        "third": partial(third, tenth),
        "square": partial(square, x=3),
    }
    study = run_study(cells, n_jobs=2)
    assert values(study) == {"third": pytest.approx(0.1 / 3, rel=1e-15), "square": 9}
    assert "worker died" in study.failures["dies"]


def test_a_worker_with_other_versions_is_refused():
    versions, *rest = workers._pack(partial(square, 2), [])
    assert "Install 0.0" in workers._work("key", (versions | {"jax": "0.0"}, *rest))[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_jobs": 0}, "n_jobs"),
        ({"n_jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"directory": __file__}, "as a folder"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        run_study({}, **options)


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler with two workers, all processes on 127.0.0.1, and the workers."""
    distributed = pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *local], cwd=tmp_path, env=environment
        )
        for role in (["scheduler", "--port", str(port)], worker, worker)
    ]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def third_or_hang(x, marker):
    """The first worker to reach cell 3 gives its process id, and waits to be killed."""
    if x == 3 and not marker.exists():
        marker.write_text(str(os.getpid()))
        time.sleep(120)
    return third(float(x))


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, tmp_path):
    (address, processes), marker = cluster, tmp_path / "marker"

    def kill_the_busy_worker():
        wait_until(lambda: marker.exists() and marker.read_text())
        next(each for each in processes if each.pid == int(marker.read_text())).kill()

    threading.Thread(target=kill_the_busy_worker, daemon=True).start()
    cells = {x: partial(third_or_hang, x, marker) for x in range(10)}
    remote = run_study(cells, scheduler=address, directory=tmp_path / "cells")
    assert [each.poll() for each in processes].count(-signal.SIGKILL) == 1
    assert not remote.failures
    assert values(remote) == values(run_study(cells, n_jobs=1))
    assert run_study({0: where}, scheduler=address).results[0].pid != os.getpid()
