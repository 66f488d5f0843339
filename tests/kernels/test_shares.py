"""Passes that the cores share give what one core gives."""

import numpy as np
import pytest

from jaxfs.inputs.columns import Columns
from jaxfs.kernels import threads
from jaxfs.kernels.counting import pack
from jaxfs.kernels.information import equal_width
from jaxfs.kernels.scatter import class_moments, soft_scatter

rng = np.random.default_rng(0)
X = rng.normal(size=(101, 13)).round(1)
X[:, 4], X[:, 9] = 0.1, X[:, 2]
classes, soft = rng.integers(4, size=101), rng.random((101, 3))


def share_among(monkeypatch, cores):
    monkeypatch.setattr(threads, "_SHARE", 1)
    monkeypatch.setattr(threads, "count_cores", lambda: cores)


@pytest.mark.parametrize("length", [1, 2, 3, 10])
def test_the_shares_cover_every_line_once(monkeypatch, length):
    share_among(monkeypatch, 3)
    shares = threads.in_shares(lambda some: list(range(length))[some], length, 5)
    assert len(shares) == min(length, 3)
    assert np.concatenate(shares).tolist() == list(range(length))


@pytest.mark.parametrize(
    "kernel",
    [
        lambda: [equal_width(X, 5)],
        lambda: pack(equal_width(X, 5), width=16),
        lambda: class_moments(X, classes),
        lambda: soft_scatter(X[:, :4], soft),
        lambda: [Columns(X).varying(), *Columns(X).twins()],
    ],
)
def test_three_cores_agree_with_one(monkeypatch, kernel):
    alone = kernel()
    share_among(monkeypatch, 3)
    for shared, expected in zip(kernel(), alone, strict=True):
        np.testing.assert_allclose(1.0 * shared, 1.0 * expected, rtol=1e-12)
