"""A damaged file gives one clear line, or what a checksum or the format cannot tell from data."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from jaxfs.data import load

X = np.random.default_rng(0).normal(size=(6, 3)).round(3)
Y = np.array([[1, 0], [0, 1], [1, 1]] * 2)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(tag_a=Y[:, 0], tag_b=Y[:, 1])
HEADER = "@relation 'r: -C -2'\n" + "".join(
    f"@attribute {name} {'{0,1}' if '_' in name else 'real'}\n" for name in FRAME
)
ROWS = FRAME.to_csv(index=False, header=False).split()
SPARSE = ["{" + ",".join(f"{j} {c}" for j, c in enumerate(row.split(","))) + "}" for row in ROWS]
TEXTS = {
    "toy.csv": (",".join(FRAME), ROWS),
    "dense.arff": (HEADER + "@data", ROWS),
    "sparse.arff": (HEADER + "@data", SPARSE),
}
CHECKSUMMED = ["toy.csv.gz", "toy.xlsx", "toy.npz", "toy.mat", "toy.parquet"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    for name, (header, rows) in TEXTS.items():
        (folder / name).write_text("\n".join([header, *rows]))
    (folder / "toy.csv.gz").write_bytes(gzip.compress((folder / "toy.csv").read_bytes(), mtime=0))
    FRAME.to_excel(folder / "toy.xlsx", index=False)
    FRAME.to_parquet(folder / "toy.parquet", write_page_checksum=True)
    np.savez(folder / "toy.npz", X=X, Y=Y)
    savemat(folder / "toy.mat", {"X": X, "Y": Y}, do_compression=True)
    return folder


def attempt(folder, name, content):
    """The data set, or None after checking that the error is one line that names the file."""
    path = folder / f"damaged-{name}"
    path.write_bytes(content)
    try:
        return load(path, labels="Y" if name.endswith(("npz", "mat")) else "tag_*")
    except ValueError as error:
        message = str(error)
    assert message.startswith(str(path))
    assert "\n" not in message
    return None


@pytest.mark.parametrize("name", [*CHECKSUMMED, *TEXTS])
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True), cut=st.booleans())
def test_cut_or_overwritten_bytes(folder, name, random, cut):
    content = bytearray((folder / name).read_bytes())
    where = random.randrange(len(content))
    content[where : None if cut else where + 1] = b"" if cut else random.randbytes(1)
    data = attempt(folder, name, content)
    if data is not None and name in CHECKSUMMED:
        assert_array_equal(np.c_[data.X, data.Y], np.c_[X, Y])
    elif data is not None and cut:
        assert_array_equal(data.X, X[: len(data.X)])


@pytest.mark.parametrize("name", TEXTS)
@given(
    row=st.integers(0, 5), column=st.integers(0, 4), change=st.sampled_from(["drop", "add", "text"])
)
def test_a_lost_extra_or_spoilt_cell_is_never_read(folder, name, row, column, change):
    header, rows = TEXTS[name]
    cells = rows[row].split(",")
    cell = cells[column]
    cells[column : column + 1] = {"drop": [], "add": [cell, cell], "text": [cell + "x"]}[change]
    if name == "sparse.arff" and change == "drop":
        cells.insert(column, cell.split()[0])  # a whole cell left out would be a zero
    text = "\n".join([header, *rows[:row], ",".join(cells), *rows[row + 1 :]])
    assert attempt(folder, name, text.encode()) is None


@given(
    values=arrays(
        float, (4, 3), elements=st.floats(-1e9, 1e9, allow_subnormal=False) | st.just(np.nan)
    ),
    marks=st.sampled_from([",.", ";,", ";.", "\t."]),
    gap=st.sampled_from(["", "?", "NA"]),
)
def test_numbers_are_read_as_written(folder, values, marks, gap):
    frame = pd.DataFrame(values, columns=["a", "b", "c"]).assign(y=0.5)
    frame.to_csv(folder / "numbers.csv", sep=marks[0], decimal=marks[1], na_rep=gap, index=False)
    assert_allclose(load(folder / "numbers.csv", labels="y").X, values, rtol=1e-12)


@pytest.mark.parametrize(("offset", "byte"), [(145, 0x08), (176, 201)], ids=["complex", "type"])
def test_tags_that_would_crash_scipy_are_refused(tmp_path, offset, byte):
    savemat(tmp_path / "toy.mat", {"X": X, "Y": Y})
    content = bytearray((tmp_path / "toy.mat").read_bytes())
    content[offset] = byte
    assert attempt(tmp_path, "toy.mat", content) is None
