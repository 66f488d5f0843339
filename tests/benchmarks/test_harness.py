import sys
import uuid

import pytest

from benchmarks import results
from benchmarks.__main__ import main
from benchmarks.discovery import discover

JOBS = """
import os, sys, types
from functools import partial
import numpy as np
from benchmarks import Job, command

def imports_jax(x):
    sys.modules["jax"] = types.SimpleNamespace(device_get=lambda answer: answer)
    return x.sum

job = partial(
    Job, data="ten", interface="function", inputs=lambda: {"x": np.arange(10)}, ours=lambda x: x.sum
)
JOBS = [
    job(name="sum", peers={"loop": lambda x: lambda: sum(x)}, target=1e9, quick=True),
    job(name="wrong", peers={"good": lambda x: x.sum, "bad": lambda x: x.max}),
    job(name="unfair", peers={"jax": imports_jax}),
    job(name="pid", ours=lambda x: os.getpid, peers={"other": lambda x: os.getpid},
        agree=lambda ours, theirs, inputs: len({ours, theirs, os.getpid()}) == 3),
    Job(name="echo", data="none", interface="command",
        ours=lambda: command("python", "-c", "print(45)"), peers={"text": lambda: lambda: "45\\n"}),
]
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / f"jobs_{uuid.uuid4().hex}"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "trivial.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    return folder


@pytest.fixture
def run(package, capsys):
    def run(*argv):
        options = ["--budget", "0.01", "--results", str(package / "results.json")]
        return main([*argv, *options], package.name), *capsys.readouterr()

    return run


def test_results_are_written_only_on_request_and_merge(run, package):
    path = package / "results.json"
    assert run("sum")[0] == 0
    assert not path.exists()
    run("sum", "--save")
    run("sum", "echo", "--save")
    assert [(each.name, each.differs_from) for each in results.read(path)] == [
        ("echo", []),
        ("sum", []),
    ]
    table = run("--table")[1]
    assert "**missed**" in table
    assert f"Python {sys.version.split()[0]}" in table


def test_each_side_has_its_own_process(run):
    status, out, _ = run("pid")
    assert (status, "| agree |" in out) == (0, True)


def test_a_wrong_answer_shows(run):
    status, out, _ = run("wrong")
    assert (status, "**differ** (bad)" in out) == (1, True)


def test_failures_do_not_stop_the_other_jobs(run, package):
    (package / "broken.py").write_text("import a_module_that_is_not_there")
    status, out, err = run("unfair", "echo")
    assert status == 1
    assert "| echo |" in out
    assert "imported JAX" in err
    assert f"Failed: {package.name}.broken" in err


def test_quick_and_ours_narrow_the_run(run):
    assert run("--quick", "--list")[1] == "sum @ ten\n"
    assert run("wrong", "--ours")[0] == 0


def test_the_real_jobs_import_and_have_distinct_titles():
    found, broken = discover("benchmarks.jobs")
    assert not broken
    assert len({each.job.title for each in found}) == len(found)
