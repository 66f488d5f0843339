"""CSV, Excel and Parquet files as people save them."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from jaxfs.data import load
from jaxfs.data.files import read_table
from jaxfs.data.formats import parsing

CLEAN = """id,size,colour,tag_a,tag_b
s1,1.5,red,1,0
s2,,dark blue,0,1
s3,-2.25,red,1,1
s4,1000,green,0,0
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def assert_is_clean(data):
    assert_array_equal(data.X, [[1.5, 0], [np.nan, 1], [-2.25, 0], [1000, 2]])
    assert_array_equal(data.Y, [[1, 0], [0, 1], [1, 1], [0, 0]])
    assert (data.feature_names, data.set_aside) == (["size", "colour"], ["id"])
    assert data.unordered.tolist() == data.categorical.tolist() == [False, True]


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Sales, 2024\n\n" + CLEAN,
    "padded title": "Sales,,,,\n,,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("s3", "\n,,,,\ns3") + ",,,,\n\n",
    "spaces": CLEAN.replace(",", ", ").replace("\n", " \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "label case": CLEAN.replace("tag_", "TAG_"),
    "category case": CLEAN.replace("red", "Red", 1),
    "other spelling": CLEAN.replace("red", "zz").replace("green", "aa"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "question mark": CLEAN.replace(",,", ",?,"),
    "dash": CLEAN.replace(",,", ",-,"),
    "yes and no": CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"),
    "signed labels": CLEAN.replace(",0", ",-1"),
    "totals": CLEAN + "Total,999.25,,2,2\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(write, form):
    assert_is_clean(load(write("toy.csv", SAVED[form]), labels=["tag_a", "tag_b"]))


@pytest.mark.parametrize("labels", ["tag_*", "TAG_?", "tag_a, tag_b", [3, -1], ["-2", "tag_b"]])
def test_ways_to_name_labels(write, labels):
    assert_is_clean(load(write("toy.csv.gz", gzip.compress(CLEAN.encode())), labels=labels))


def test_without_labels_there_is_no_target(write):
    data = load(write("toy.csv", CLEAN), ignore="tag_b")
    assert (data.Y, data.feature_names) == (None, ["size", "colour", "tag_a"])


@pytest.mark.parametrize("both", ["a;b", "b | A", '"a, b"', "\"['a', 'b']\""])
def test_one_column_of_lists(write, both):
    data = load(write("toy.csv", f"x,tags\n1,a\n2,b\n3,{both}\n4,\n"), labels="tags")
    assert (data.label_names, data.Y.tolist()) == (["a", "b"], [[1, 0], [0, 1], [1, 1], [0, 0]])


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("cat dog cat", ["cat", "dog", "cat"]),
        ("1. 0. 2.", [1, 0, 2]),
        ('"a,b" "c,d" e', ["a,b", "c,d", "e"]),
    ],
)
def test_one_column_of_classes(write, cells, classes):
    text = "x,y\n" + "\n".join(f"1,{cell}" for cell in cells.split())
    assert load(write("toy.csv", text), labels="y").Y.tolist() == classes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.5", '"1,5"').replace("1000", "0.5"), "'size' has '1,5' in data row 1"),
        (CLEAN.replace("1000", '"1,000"'), "'size' has '1,000' in data row 4"),
        (CLEAN.replace("1000", "about 9"), "'size' has 'about 9' in data row 4"),
        (CLEAN.replace("5,", "5%,").replace("1000", "9%"), "'size' has '1.5%'"),
        (CLEAN.replace("5,", "5 kg,").replace("1000", "9 kg"), "'size' has '1.5 kg'"),
        (SAVED["decimal commas"].replace("1000", "1.000"), "'size' has '1.000'"),
        (CLEAN.replace("1.5", "1,5"), "Line 2 has 6 cell.* 5 are expected"),
        (CLEAN.replace("2.25", "2,25"), "Line 4 has 6 cell"),
        (CLEAN.replace("green,", ""), "Line 5 has 4 cell"),
        (CLEAN.replace("id,", ""), "Line 2 has 5 cell.* 4 are expected"),
        (CLEAN.replace("green", '"green'), "Line 5|quotation mark"),
        (CLEAN.replace("colour", "size"), "Columns 2 and 3 are both named 'size'"),
        (CLEAN.replace("colour", ""), "Column 3 has values but no name"),
        (CLEAN.replace("green,0", "green,"), "'tag_a' has no value in data row 4"),
        (CLEAN.replace("green,0", "green,x"), "'tag_a' has 'x' in data row 4"),
        (CLEAN.replace("tag_", "tag "), r"No column matches 'tag_\*'.*'tag a'"),
        (CLEAN.replace("red", "rosé").encode("cp1252"), "not UTF-8.*0xE9"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (CLEAN.split()[0], "no rows"),
        ("", "no rows"),
    ],
)
def test_the_cause_is_named(write, text, message):
    with pytest.raises(ValueError, match=f"toy.csv: .*({message})"):
        load(write("toy.csv", text), labels="tag_*")


@pytest.mark.parametrize(
    ("cells", "values", "unordered"),
    [
        ("2 more 4 more", [0, 1, 2, 1], True),
        ("AA Aa aa AA", [0, 1, 2, 0], True),
        ("N F N F", [0, 1, 0, 1], True),
        ("yes none yes none", [0, 1, 0, 1], True),
        ("TRUE false ? true", [1, 0, np.nan, 1], False),
    ],
)
def test_categories(write, cells, values, unordered):
    data = load(write("toy.csv", "x,c\n" + "\n".join(f"1,{cell}" for cell in cells.split())))
    assert_array_equal(data.X[:, 1], values)
    assert (data.categorical[1], data.unordered[1]) == (True, unordered)


def test_identifiers_and_columns_that_only_look_like_them(tmp_path):
    rows = np.arange(100)
    columns = {"patient_id": rows + 7, "lipid": rows, "store_id": rows % 3}
    columns["code"] = [f"c{row}" for row in rows]
    pd.DataFrame(columns).to_csv(tmp_path / "toy.csv")
    assert load(tmp_path / "toy.csv").set_aside == ["Unnamed: 0", "patient_id", "code"]
    kept = load(tmp_path / "toy.csv", keep="patient_id")
    assert kept.feature_names == ["patient_id", "lipid", "store_id"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2,cat\n5,3,dog\n2,2,cat", ["x0", "x1", "x2"], 3),
        ("0,1,2\n3,4,5\n6,7,8", ["x0", "x1", "x2"], 3),
        ("0,1,2\n.5,.1,.2\n.3,.9,.2", ["0", "1", "2"], 2),
        ("400,402,404,kind\n.5,.1,.2,a\n.3,.9,.2,a", ["400", "402", "404", "kind"], 2),
        ("sky,sea\nblue,calm\nblue,rough", ["sky", "sea"], 2),
    ],
)
def test_whether_the_first_row_is_a_header(write, text, names, rows):
    data = load(write("toy.csv", text))
    assert (data.feature_names, len(data.X)) == (names, rows)


@pytest.mark.parametrize(
    "text", ['a,b\n"1,5","2,25"\n3,4', " 1.5  2.25\n 3    4 ", "a b\n1.5 2.25\n3 4"]
)
def test_quoted_decimal_commas_and_spaces_between_numbers(write, text):
    assert load(write("toy.txt", text)).X.tolist() == [[1.5, 2.25], [3, 4]]


def test_lists_of_label_numbers_are_not_fractions(write):
    data = load(write("toy.csv", 'x,y\n1,"1,2"\n3,2\n4,"1,3"'), labels="y")
    assert data.Y.tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 1]]


def test_the_header_can_be_stated(write):
    assert load(write("toy.csv", "7,3\n1,2"), header=True).feature_names == ["7", "3"]


def test_labels_in_a_second_file(write):
    features = write("x.csv", "\n".join(",".join(row[:3]) for row in ROWS))
    by_position = write("y.csv", "\n".join(",".join(row[3:]) for row in ROWS))
    by_key = write("k.csv", "id,note,a,b\ns4,x,0,0\ns9,x,1,1\ns3,x,1,1\ns1,x,1,0\ns2,x,0,1")
    assert load(features, labels=[str(by_position)]).label_names == ["tag_a", "tag_b"]
    assert_is_clean(load(features, labels=by_position))
    assert_is_clean(load(features, labels="a,b", labels_file=by_key))
    lists = load(features, labels=write("l.csv", "tags\na;b\nb\na;b;c\nc"))
    assert lists.Y.tolist() == [[1, 1, 0], [0, 1, 0], [1, 1, 1], [0, 0, 1]]
    with pytest.raises(ValueError, match="4 rows of features but 2 rows of labels"):
        load(features, labels=write("short.csv", "a,b\n1,0\n0,1"))
    with pytest.raises(ValueError, match="no row whose 'id' is 's3'"):
        load(features, labels=write("gap.csv", "id,a\ns1,0\ns2,0\ns4,1\ns5,1"))


def test_labels_that_both_files_hold_are_not_features(write):
    labels = write("y.csv", "\n".join(",".join(row[3:]) for row in ROWS))
    assert_is_clean(load(write("x.csv", CLEAN), labels=labels))


def test_a_test_file_shares_the_training_file_s_codes(write):
    header, *lines = CLEAN.splitlines(keepends=True)
    train, test = (header + "".join(part) for part in (lines[:2], lines[2:]))
    data = load(write("a.csv", train), labels="tag_*", test=write("b.csv", test))
    assert_is_clean(data)
    assert data.test.X[:, 1].tolist() == [0, 2]
    with pytest.raises(ValueError, match="Only one of the training and test files has a column"):
        load(write("a.csv", train), test=write("b.csv", test.replace("size", "mass")))


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_cover_a_title_and_numbers_as_text(tmp_path):
    rows = [["Sales"], [], *([None, *row] for row in ROWS[:3]), [], *([None, *r] for r in ROWS[3:])]
    path = save_book(tmp_path / "toy.xlsx", cover=[["Read me"]], data=rows)
    assert_is_clean(load(path, labels="Tag_*"))


def test_several_tables_in_a_workbook(tmp_path):
    path = save_book(tmp_path / "toy.xlsx", old=ROWS[:3], new=ROWS)
    with pytest.raises(ValueError, match="Several sheets hold a table: 'old', 'new'"):
        load(path)
    assert_is_clean(load(path, labels="tag_*", sheet="new"))


def test_a_formula_that_was_never_computed_is_not_a_gap(tmp_path):
    path = save_book(tmp_path / "toy.xlsx", data=[["a", "b"], [1, 2], [3, "=A3*2"], [5, 6]])
    with pytest.raises(ValueError, match=r"'b' has '=A3\*2' in data row 2"):
        load(path)


def test_frames_saved_by_pandas(write, tmp_path):
    frame = pd.read_csv(write("toy.csv", CLEAN), index_col="id")
    frame = frame.astype({"tag_a": bool, "tag_b": "Int8", "colour": "category"})
    frame.to_excel(tmp_path / "toy.xlsx")
    assert_is_clean(load(tmp_path / "toy.xlsx", labels="tag_*"))
    frame.assign(tags=[["a"], ["b"], ["a", "b"], []]).to_parquet(tmp_path / "toy.parquet")
    assert_is_clean(load(tmp_path / "toy.parquet", labels="tag_*", ignore="tags"))
    assert_is_clean(load(tmp_path / "toy.parquet", labels="tags", ignore="tag_*"))


def test_paths_that_cannot_be_read(write, tmp_path):
    with pytest.raises(ValueError, match=r"cannot read \.xls files. Save it as"):
        load(write("toy.xls", ""))
    with pytest.raises(ValueError, match="is a folder"):
        load(tmp_path)
    with pytest.raises(ValueError, match=r"none\.csv: No such file"):
        load(write("toy.csv", CLEAN), test=tmp_path / "none.csv")


@pytest.mark.parametrize(
    "late",
    [
        "7,8,1",
        "7.5,,1",
        "word,8,1",
        '"a\nb",8,1',
        "True,8,1",
        " 7, 8,1",
        "\n" * 400,
        "7,8",
        "7,8,1,4",
    ],
)
@pytest.mark.parametrize("place", [100, 101, 199])
def test_a_file_read_in_pieces_gives_what_it_gives_whole(tmp_path, monkeypatch, late, place):
    rows = [f"{i % 9},{i % 7},{i % 2}" for i in range(200)]
    rows[place] = late
    (path := tmp_path / "rows.csv").write_text("\n".join(["a,b,label", *rows]))

    whole = outcome_of(path)
    monkeypatch.setattr(parsing, "_PIECE", 100)
    monkeypatch.setattr(parsing, "_PIECE_ROWS", 1)
    np.testing.assert_equal(outcome_of(path), whole)
    monkeypatch.setattr(parsing, "_IN_PLACE", 1)
    np.testing.assert_equal(outcome_of(path), whole)


@pytest.mark.parametrize("late", ["7", "word", "True", "", " NA", '"a\nb"', "'=1+1", "7,8", "\0"])
def test_one_late_cell_of_a_large_file_counts_as_in_a_small_one(tmp_path, monkeypatch, late):
    rows = [f"{i % 9}" + ",0.12345678901" * 10 for i in range(40_000)]
    rows[-9] = late + rows[-9][1:]
    (path := tmp_path / "rows.csv").write_text("\r\n".join([",".join("abcdefghijk"), *rows]))
    assert path.stat().st_size > parsing._IN_PLACE

    in_place = outcome_of(path)
    monkeypatch.setattr(parsing, "_IN_PLACE", np.inf)
    np.testing.assert_equal(in_place, outcome_of(path))


def outcome_of(path):
    try:
        table = read_table(path)
    except ValueError as error:
        return str(error)
    return table.names, table.values, table.words
