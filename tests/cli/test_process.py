"""What only a process of its own can show."""

import json
import re
import signal
import sys

import pytest

from jaxfs.cli.cache import use_compilation_cache

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and permissions")


def imported(log):
    return set(re.findall(r"^import time:.*\| +(\w+)$", log, re.MULTILINE))


def test_help_imports_nothing_heavy(process):
    out, err = process("--help", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert "select" in out
    assert imported(err) & {"typer", "numpy", "jax", "pandas", "sklearn"} == {"typer"}


@posix
def test_a_second_select_compiles_nothing_and_imports_little(process, table, tmp_path):
    line = "select t.csv --labels a,b --json"
    first, _ = process(line).communicate()
    (cache,) = (tmp_path / "home").rglob("compiled")
    entries = set(cache.iterdir())
    second, err = process(line, PYTHONPROFILEIMPORTTIME="1").communicate()
    assert json.loads(first) == json.loads(second)
    assert len(entries) > 1
    assert set(cache.iterdir()) == entries
    assert cache.stat().st_mode & 0o777 == 0o700
    assert imported(err) & {"jax", "xarray", "matplotlib", "optax", "h5py", "pooch"} == {"jax"}


@posix
def test_an_unwritable_cache_is_left_off(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    environment = {"HOME": str(tmp_path / "file"), "XDG_CACHE_HOME": str(tmp_path / "file")}
    monkeypatch.setattr("os.environ", environment)
    use_compilation_cache()
    assert "JAX_COMPILATION_CACHE_DIR" not in environment


@posix
def test_ctrl_c_ends_a_fit_and_leaves_no_file(process, table, tmp_path):
    (tmp_path / "endless.py").write_text(
        "import jax, jaxfs\n"
        "def rule(W):\n"
        "    jax.debug.callback(lambda: print('running', flush=True))\n"
        "    return 1 - W\n"
        "solver = jaxfs.Update(rule, max_iter=10**9)\n"
    )
    running = process("select t.csv --labels a,b --solver endless.py -o out.csv")
    assert "running\n" in running.stderr
    running.send_signal(signal.SIGINT)
    err = running.stderr.read()
    out, _ = running.communicate()
    assert (running.returncode, out) == (130, "")
    # On a GPU, Ctrl-C can land inside the rule's own callback, which JAX then reports on exit.
    assert err.replace("running\n", "").split("Exception ignored")[0].strip() == "Interrupted."
    assert not list(tmp_path.glob("*out.csv"))


@posix
def test_ctrl_c_ends_work_that_never_returns(process, table, tmp_path):
    (tmp_path / "deaf.py").write_text(
        "import time\n"
        "for _ in range(2):\n"
        "    try:\n"
        "        print('running', flush=True)\n"
        "        time.sleep(30)\n"
        "    except KeyboardInterrupt:\n"
        "        pass\n"
        "print('finished')\n"
    )
    running = process("select t.csv --labels a,b --objective deaf.py")
    assert "running\n" in running.stderr
    running.send_signal(signal.SIGINT)
    assert "finished" not in running.communicate()[1]
    assert running.returncode == 130
