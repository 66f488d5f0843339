import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from jaxfs.data import Dataset, atomic_write, load, write_reduced, write_table

NAMES = ["=1+1", "<b>x</b>", "[red]", "$x$", "@sum", "-1+2", "'=x", "#N/A!", 'é, "q"']


def test_a_failed_write_leaves_the_old_file_and_no_other(write, tmp_path):
    def fail():
        with atomic_write(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    path = write("out.csv", "old")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_input_is_never_overwritten_even_through_a_link(write, tmp_path):
    features, labels = write("x.csv", "a,b\n1,2\n3,4"), write("y.csv", "y\n0\n1")
    (tmp_path / "link.csv").symlink_to(features)
    for path in (features, labels, tmp_path / "link.csv"):
        with pytest.raises(ValueError, match="is an input"):
            write_reduced(load(features, labels=labels), ["a"], path)
    assert features.read_text() == "a,b\n1,2\n3,4"


@pytest.mark.parametrize(
    ("name", "message"),
    [("no/out.csv", "does not exist"), ("out.mat", "end its name"), (".", "folder")],
)
def test_bad_destinations(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / name)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "tsv.gz", "xlsx", "parquet"])
def test_names_and_numbers_survive_a_round_trip(tmp_path, suffix):
    X = np.random.default_rng(0).normal(size=(3, len(NAMES))).round(6)
    write_table(pd.DataFrame(X, columns=NAMES), tmp_path / f"out.{suffix}")
    data = load(tmp_path / f"out.{suffix}")
    assert data.feature_names == NAMES
    assert_array_equal(data.X, X)


def test_no_cell_is_a_formula(tmp_path):
    table = pd.DataFrame({"=1+1": ["=2+2", "-3.5", "-", "a\r=1"], "score": [-1, 2, 3, 4]})
    write_table(table, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=1+1", "'=2+2", "-3.5", "-", "a\r=1"]
    write_table(table, tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][:2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("=2+2", "s")]
    assert table.iloc[0, 0] == "=2+2"


def test_a_reduced_table_has_its_cells_as_they_were(write, tmp_path):
    text = (
        "Title\nid;size;zip;colour;tags\ns1;1,50;007;red;a|b\ns2;n/a;010;Red;\ns3;-2,5;1;blue;b\n"
    )
    data = load(write("toy.csv", text), labels="tags")
    write_reduced(data, ["colour", "size"], tmp_path / "out.csv")
    expected = ["size;colour;tags", "1,50;red;a|b", "n/a;Red;", "-2,5;blue;b"]
    assert (tmp_path / "out.csv").read_text().splitlines() == expected
    write_reduced(data, np.array([0]), tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [row[0] or None for row in rows] == ["size", 1.5, None, -2.5]


def test_reducing_a_workbook_to_parquet(tmp_path):
    table = pd.DataFrame({"a": [1.5, 2, 3, 4], "doors": [2, "more", 4, "more"], "y": [0, 1, 0, 1]})
    table.to_excel(tmp_path / "toy.xlsx", index=False)
    write_reduced(load(tmp_path / "toy.xlsx", labels="y"), ["doors"], tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet").to_dict("list")
    assert written == {"doors": ["2", "more", "4", "more"], "y": [0, 1, 0, 1]}


def test_reducing_arff_and_arrays(write, tmp_path):
    header = "@relation r\n@attribute a real\n@attribute b {YES,NO}\n@attribute y {p,q}\n@data\n"
    data = load(write("toy.arff", header + "1,NO,q\n?,YES,p"))
    write_reduced(data, ["a", "b"], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["a,b,y", "1,NO,q", ",YES,p"]
    write_reduced(Dataset.from_arrays([[1, 0.5], [2, 3]], np.eye(2)), [1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["x1,y0,y1", "0.5,1,0", "3.0,0,1"]
