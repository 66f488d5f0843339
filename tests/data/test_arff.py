import gzip

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from jaxfs.data import load, matrices

HEADER = """% it's a comment
@RELATION 'toy: -C -2'
@attribute 'the size' integer [1,10]
@attribute seen {NO, YES}
@attribute a {0,1}
@attribute b{1,0}
@data
"""
DENSE = "3, YES, 1, 0\n0,NO,0,1\n?,NO,1,1\n"
SPARSE = "{0 3,1 YES, 2 1,3 0}\n{}\n{0 ?,2 1}\n"
XML = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="b"><label name="a"/></label></labels>"""


def assert_is_toy(data):
    assert_array_equal(sp.csr_array(data.X).toarray(), [[3, 1], [0, 0], [np.nan, 0]])
    assert_array_equal(data.Y, [[1, 0], [0, 1], [1, 1]])
    assert (data.feature_names, data.label_names) == (["the size", "seen"], ["a", "b"])
    assert data.categorical.tolist() == [False, True]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + DENSE,
        HEADER + SPARSE,
        HEADER + "3,YES,1,0\n{ }\n{2 1,0 ?}",
        (HEADER + DENSE).replace("\n", "\r\n"),
        HEADER + "% one\n\n" + DENSE.replace("\n", " % it's two\n", 1),
        HEADER + DENSE.replace("YES", '"YES"').replace("NO", "'NO'"),
        HEADER.replace("NO, YES", "YES, NO") + DENSE,
        "\ufeff" + HEADER + DENSE,
    ],
    ids=["dense", "sparse", "both", "crlf", "comments", "quotes", "yes first", "bom"],
)
def test_forms_of_one_file(write, text):
    assert_is_toy(load(write("toy.arff", text)))
    assert_is_toy(load(write("toy.ARFF.gz", gzip.compress(text.encode()))))


def test_a_sparse_file_that_would_be_huge_stays_sparse(write, monkeypatch):
    monkeypatch.setattr(matrices, "_DENSE_LIMIT", 0)
    text = HEADER.replace("NO, YES", "YES, NO") + "{0 3,2 1,3 0}\n{1 NO}\n{0 ?,1 NO,2 1}"
    data = load(write("toy.arff", text))
    assert isinstance(data.X, sp.csr_array)
    assert_is_toy(data)


def test_meka_labels_first(write):
    data = load(write("toy.arff", HEADER.replace("-C -2", "-C 2") + DENSE.replace("?", "1")))
    assert (data.label_names, data.feature_names) == (["the size", "seen"], ["a", "b"])


def test_meka_s_count_is_not_trusted_once_weka_has_moved_the_columns(write):
    relation = "-C 2 -I 0-weka.filters.unsupervised.attribute.Remove-R1-2"
    assert load(write("toy.arff", HEADER.replace("-C -2", relation) + DENSE)).Y is None


def test_mulan_labels_are_found_by_name_and_outrank_meka_s(write):
    path = write("toy.arff", HEADER.replace("-C -2", "-C 1") + DENSE)
    assert_is_toy(load(path, labels=write("other.xml", XML)))
    write("toy.xml", XML)
    assert_is_toy(load(path))


def test_a_pair_has_a_split_but_its_training_file_is_only_itself(write, tmp_path):
    header = HEADER.replace(": -C -2", "")
    train = write("toy-train.arff", header + "3,YES,1,0\n0,NO,0,1")
    test = write("toy-test.arff", header + "{0 ?,2 1}")
    for source in (write("toy.xml", XML), tmp_path / "toy", tmp_path / "toy.arff"):
        assert_is_toy(load(source))
        assert (load(source).name, len(load(source).test.X)) == ("toy", 1)
    assert_is_toy(load(train, test=test))
    assert (load(train).Y.shape, load(train).test) == ((2, 2), None)


def test_the_class_is_a_nominal_last_attribute(write):
    header = "@relation r\n@attribute x real\n@attribute c {'a, b','it\\'s 5%',none}\n"
    rows = "@data\n1,'a, b'\n2, \"it's 5%\"\n3,none"
    assert load(write("r.arff", header + rows)).Y.tolist() == ["a, b", "it's 5%", "none"]
    assert load(write("r.arff", header + rows), labels=[], keep="c").Y is None
    assert load(write("r.arff", "@relation r\n@attribute x real\n@data\n1")).Y is None


@pytest.mark.parametrize("declared", ["red,green,blue", "blue,unused,red,green"])
def test_codes_do_not_depend_on_the_declared_order(write, declared):
    text = f"@relation r\n@attribute c {{{declared}}}\n@attribute x real\n@data\n"
    data = load(write("r.arff", text + "green,1\nblue,1\n?,1\ngreen,1\nred,1"))
    assert_array_equal(data.X[:, 0], [0, 1, np.nan, 0, 2])
    assert data.unordered.tolist() == [True, False]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("3,YES,1,0\n3,YES,1", "row 2 has 3 value.* 4 attributes"),
        ("3,YES,1,0,1", "row 1 has 5 value"),
        ("3,MAYBE,1,0", "'MAYBE' for 'seen', which is not one of its declared"),
        ("x,YES,1,0", "'x' for 'the size', which is not a number"),
        ("3,YES,?,0", "'a' has no value in data row 1"),
        ("{0 3}\n{0 3,2", "row 2 has no closing brace"),
        ("{99999999999999999999 1}", "not an index below 4"),
        ("{-1 1}", "not an index below 4"),
        ("{0 3 2,1}", "not an index below 4 and a value"),
        ("{0 3,0 4}", "one attribute twice"),
        ("", "no rows"),
    ],
)
def test_bad_rows_are_named(write, rows, message):
    with pytest.raises(ValueError, match=f"toy.arff: .*{message}"):
        load(write("toy.arff", HEADER + rows))


def test_a_label_that_the_data_lacks_is_named(write):
    write("toy.xml", XML.replace('"b"', '"c"'))
    with pytest.raises(ValueError, match=r"toy\.xml: No column matches 'c'"):
        load(write("toy.arff", HEADER + DENSE))
