import functools
import os

import jax
import pytest
import scipy.linalg  # noqa: F401  (loads the BLAS whose threads are limited below)
import threadpoolctl
from hypothesis import HealthCheck, settings

import jaxfs
from jaxfs.selectors.programs import release_programs

# Parallel workers get one thread each: XLA's pool crawls when the cores are oversubscribed.
# Their programs are small and run briefly, so LLVM's optimiser would cost more than it saves.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["PJRT_NPROC"] = "1"
    flags = "--xla_cpu_parallel_codegen_split_count=1 --xla_backend_optimization_level=0"
    os.environ.setdefault("XLA_FLAGS", flags)
    threadpoolctl.threadpool_limits(1)
# Workers and the commands that tests start share one GPU, so none may reserve most of it.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile(
    "quick",
    max_examples=20,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="module")
def _room_to_compile():
    """Release programs between modules, so that it never happens while a test counts them."""
    release_programs(share=0.35)


@pytest.fixture(scope="session")
def benchmark_set():
    """`jaxfs.load` for a named set, or a skip where the sets are not on disk."""
    if not os.environ.get("JAXFS_DATA"):
        pytest.skip("needs the benchmark data: set JAXFS_DATA to the folder that holds it")
    return functools.cache(jaxfs.load)


@pytest.fixture
def x64():
    """Float64 for tests of the pure functions. Host entry points must work without it."""
    with jax.enable_x64(True):
        yield


@pytest.fixture
def compilations():
    """A list that gains an entry each time XLA compiles a program."""
    seen = []

    def listen(event, duration, **details):
        if event == "/jax/core/compile/backend_compile_duration":
            seen.append(details.get("fun_name"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)
