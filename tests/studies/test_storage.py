import json

import numpy as np
import pytest
import xarray as xr
from sklearn.datasets import load_wine

import jaxfs


@pytest.fixture
def awkward():
    floats = [0.1 + 0.2, -0.0, np.nan, np.inf, -np.inf, 5e-324]
    return xr.Dataset(
        {
            "double": (("a/b", "flag"), np.reshape(floats, (3, 2)), {"better": "lower"}),
            "single": ("a/b", np.float32([0.1, np.nan, 3e38])),
            "whole": ("flag", np.uint64([2**64 - 1, 0])),
            "scalar": 2.5,
            "empty": (("flag", "none"), np.zeros((2, 0), int)),
        },
        {"a/b": ["", "nan", "=é\n$x$"], "flag": [True, False], "extra": ("flag", [1, 2])},
        {"seed": np.int64(3), "nested": {"list": [1, None]}},
    )


@pytest.mark.parametrize("name", ["result.json", "result.json.gz"])
def test_values_come_back_exactly(awkward, tmp_path, name):
    jaxfs.save_result(awkward, tmp_path / name)
    loaded = jaxfs.load_result(tmp_path / name)
    assert loaded.attrs.pop("versions")["numpy"] == np.__version__
    xr.testing.assert_identical(loaded, awkward)
    for name, array in awkward.data_vars.items():
        assert (loaded[name].dtype, loaded[name].data.tobytes()) == (
            array.dtype,
            array.data.tobytes(),
        )


def test_the_file_is_strict_json_and_keeps_its_first_versions(awkward, tmp_path):
    jaxfs.save_result(awkward.assign_attrs(versions={"jax": "0.1"}), tmp_path / "r.json")
    document = json.loads((tmp_path / "r.json").read_text(), parse_constant=pytest.fail)
    assert (document["format_version"], document["attrs"]["versions"]) == (1, {"jax": "0.1"})


def test_a_sweep_comes_back(tmp_path):
    sweep = jaxfs.sweep(jaxfs.baselines.Random(), *load_wine(return_X_y=True), random_state=[1, 2])
    jaxfs.save_result(sweep, tmp_path / "r.json")
    xr.testing.assert_equal(jaxfs.load_result(tmp_path / "r.json"), sweep)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(b'"format_version":1', b'"format_version":2'), "version 2"),
        (lambda text: text.replace(b'"format_version":1,', b""), "version None"),
        (lambda text: text[:-20], "damaged"),
        (lambda text: text.replace(b'"shape":[3,2]', b'"shape":[3,3]'), "damaged"),
        (lambda text: b"[1]", "not a result"),
        (lambda text: b"\x1f\x8b\x08", "not a result"),
    ],
)
def test_other_files_are_refused(awkward, tmp_path, change, message):
    jaxfs.save_result(awkward, path := tmp_path / "r.json")
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        jaxfs.load_result(path)


def test_what_cannot_be_saved_leaves_no_file(awkward, tmp_path):
    for result, name, message in [
        (awkward, "r.nc", "end its name in .json"),
        ([1], "r.json", "not list"),
        (awkward.assign(odd=("flag", [{}, None])), "r.json", "'odd'"),
        (awkward.assign_attrs(odd=print), "r.json", "attribute"),
    ]:
        with pytest.raises(ValueError, match=message):
            jaxfs.save_result(result, tmp_path / name)
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="Cannot read"):
        jaxfs.load_result(tmp_path / "r.json")
