import itertools
import pickle
import tracemalloc

import jax
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from jaxfs import FSSRS, sweep
from jaxfs.objectives import fssrs as criterion

N = 60
YEASTS = ["alpha", "cdc", "cold", "diau", "dtt", "elu", "heat", "spo", "spoem"]


def problem(seed, d=30):
    """Columns of graded relevance, with coarse and exact copies and a constant among them."""
    rng = np.random.default_rng(seed)
    D = rng.dirichlet(np.ones(3), N)
    X = D @ rng.normal(size=(3, d)) + rng.random(d) * rng.normal(size=(N, d))
    for column in rng.choice(d, d // 3):
        source = X[:, rng.integers(d)]
        X[:, column] = source > np.quantile(source, rng.uniform(0.2, 0.8))
    for column in rng.choice(d, d // 6):
        X[:, column] = X[:, rng.integers(d)]
    X[:, rng.integers(1, d)] = 0.1
    return X, D


def literal(X, Y, strong=0.8, irrelevant=0.3, redundancy=0.5, dependency="pairwise", **options):
    rows = Y.sum(axis=1) > 0
    labels = [each for each in (Y[rows].T / Y[rows].sum(axis=1)) if np.ptp(each) > 1e-12]
    r = np.zeros(X.shape[1])
    for j in np.flatnonzero(np.ptp(X[rows], axis=0)):
        r[j] = np.mean([abs(np.corrcoef(X[rows, j], label)[0, 1]) for label in labels])
    r /= r.max() if options.get("relative", True) else 1
    span = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    codes = np.minimum(np.floor((X - X.min(axis=0)) / span * 10), 9)
    codes = np.where(options.get("categorical", False), X, codes)

    def dep(B, f):
        keys, seen = list(map(tuple, codes[:, B].tolist())), {}
        for key, value in zip(keys, codes[:, f].tolist(), strict=True):
            seen.setdefault(key, set()).add(value)
        return sum(len(seen[key]) == 1 for key in keys) / len(keys)

    kept, decisions = [], []
    for f in range(X.shape[1]):
        decision = "strong" if r[f] >= strong else "weak" if r[f] > irrelevant else "irrelevant"
        if decision == "weak" or (decision == "strong" and options.get("prune_strong")):
            conditions = [kept] if dependency == "joint" else [[b] for b in kept]
            if any(dep(B, f) > redundancy for B in conditions):
                decision = "redundant"
        kept += [f] * (decision in ("strong", "weak"))
        decisions.append(decision)
    return r, decisions


options = st.fixed_dictionaries(
    {
        "strong": st.sampled_from([0.25, 0.6, 0.8, 1]),
        "irrelevant": st.sampled_from([0, 0.1, 0.3]),
        "redundancy": st.sampled_from([0, 0.1, 0.3, 0.5, 1]),
        "dependency": st.sampled_from(["pairwise", "joint"]),
        "prune_strong": st.booleans(),
    }
)
seeds = st.integers(0, 10**6)


@pytest.mark.parametrize(
    ("dependency", "expected"),
    [
        ("pairwise", [0, 1, 3, 4, 6, 7, 8, 11, 12, 13, 14, 15, 16, 17, 18, 20]),
        ("joint", [0, 1, 3, 4, 6, 7, 11, 13, 16, 17]),
    ],
)
def test_reference_values(benchmark_set, dependency, expected):
    data = benchmark_set("yeast_dtt")
    selector = FSSRS.paper(dependency=dependency).fit(data.X, data.Y)
    assert selector.get_support(indices=True).tolist() == expected


@pytest.mark.parametrize("name", [*(f"yeast_{each}" for each in YEASTS), "sjaffe", "sbu_3dfe"])
def test_fit_and_stream_agree_on_the_papers_sets(benchmark_set, name):
    data = benchmark_set(name)
    kept = FSSRS().fit(data.X, data.Y).get_support(indices=True)
    stream = FSSRS().stream(data.Y)
    for column in data.X.T:
        stream.push(column)
    np.testing.assert_array_equal(stream.selected, kept)
    assert 12 <= len(kept) <= data.X.shape[1]


@given(seeds, options, st.sampled_from([30, 150]))
def test_fit_matches_a_literal_loop(seed, options, d):
    X, D = problem(seed, d)
    selector = FSSRS(**options).fit(X, D)
    relevance, decisions = literal(X, D, **options)
    np.testing.assert_allclose(selector.relevance_, relevance, atol=1e-10)
    assert selector.decisions_.tolist() == decisions
    np.testing.assert_array_equal(selector.get_support(), np.isin(decisions, ["strong", "weak"]))
    assert (np.diff(selector.scores_[selector.order_]) <= 0).all()


@given(seeds, options, st.lists(st.integers(1, 40), min_size=1, max_size=5), st.booleans())
def test_a_stream_equals_fit_after_every_prefix(seed, options, widths, relative):
    X, D = problem(seed, 100)
    selector = FSSRS(**options, relative=relative, n_features_to_select=1)
    stream = selector.stream(D)
    for width in itertools.cycle(widths):
        block = X[:, stream.n_seen : stream.n_seen + width]
        stream.push(block[:, 0] if width == 1 else block)
        prefix = X[:, : stream.n_seen]
        if np.ptp(prefix, axis=0).any():
            decisions = selector.fit(prefix, D).decisions_
            np.testing.assert_array_equal(stream.decisions, decisions)
            kept = np.flatnonzero(np.isin(decisions, ["strong", "weak"]))
            np.testing.assert_array_equal(stream.selected, kept)
        if stream.n_seen == X.shape[1]:
            break


@pytest.mark.parametrize("width", [1, 3, 7, 30])
def test_chunking_cannot_move_a_feature_that_lies_on_a_threshold(width):
    X, D = problem(0)
    for value in np.unique(FSSRS(irrelevant=0).fit(X, D).relevance_)[1:-1:3]:
        for threshold in (value, np.nextafter(value, 0)):
            selector = FSSRS(strong=1, irrelevant=threshold, redundancy=1).fit(X, D)
            stream = selector.stream(D)
            for start in range(0, 30, width):
                stream.push(np.asfortranarray(X[:, start : start + width]).squeeze())
            np.testing.assert_array_equal(stream.selected, selector.get_support(indices=True))
            on_threshold = selector.get_support()[selector.relevance_ == value]
            assert set(on_threshold) == {threshold < value}


@pytest.mark.parametrize("dependency", ["pairwise", "joint"])
def test_an_endless_stream_never_recompiles(compilations, dependency):
    blocks = (problem(seed, 6 + seed)[0] for seed in itertools.count())
    stream = FSSRS(0.5, dependency=dependency).stream(problem(0)[1])
    for count, block in enumerate(itertools.islice(blocks, 60)):
        if count == 6:  # the sixth block is the first to be compared with kept features
            assert len(stream.selected) < 10
            compilations.clear()
        stream.push(block)
        assert len(stream.selected) <= stream.n_held
    assert len(stream.selected) > 64 or dependency == "joint"
    assert compilations == []


def test_nothing_of_an_irrelevant_feature_is_held():
    rng = np.random.default_rng(0)
    D = problem(0)[1]
    stream = FSSRS(0.9, 0.85).stream(D)
    stream.push(rng.normal(size=(N, 50)))
    assert stream.n_held > 0
    stream.push(D[:, 0])
    tracemalloc.start()
    for _ in range(50):
        stream.push(rng.normal(size=(N, 1000)))
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (stream.n_seen, stream.n_held, stream.selected.tolist()) == (50_051, 1, [50])
    assert held_bytes < 20_000


def test_a_sweep_equals_single_fits_under_one_compilation(compilations):
    X, D = problem(1)
    FSSRS().fit(X, D)
    compilations.clear()
    axes = {"strong": [0.2, 0.75, 1], "irrelevant": [0, 0.4], "redundancy": [0.1, 1]}
    axes["prune_strong"] = [False, True]
    grid = sweep(FSSRS(), X, D, **axes)
    for point in itertools.product(*axes.values()):
        setting = dict(zip(axes, point, strict=True))
        single = FSSRS(**setting).fit(X, D)
        np.testing.assert_array_equal(grid.order.sel(setting), single.order_)
        assert grid.n_selected.sel(setting) == single.n_selected_
    assert compilations == []


def test_the_relevance_of_whole_numbers_is_their_correlation():
    column, label = np.array([1, 2, 4]), np.array([-1, 0, 1]) / np.sqrt(2)
    assert criterion.relevance(column, label[None]) == pytest.approx(
        np.corrcoef(column, label)[0, 1]
    )


def test_the_pure_criterion_maps_over_thresholds(x64):
    X, D = problem(2)
    X = X[:, np.ptp(X, axis=0) > 0]
    labels = ((D - D.mean(axis=0)) / D.std(axis=0)).T / np.sqrt(N)
    r = jax.vmap(criterion.relevance, (1, None))(X, labels)
    codes = np.minimum((X - X.min(axis=0)) / np.ptp(X, axis=0) * 10, 9).astype(np.uint8)
    gammas = np.array([0.05, 0.3, 0.9])
    grid = jax.jit(
        jax.vmap(lambda g: criterion.decide(r / r.max(), codes, criterion.Rules(redundancy=g))[0])
    )(gammas)
    for gamma, decisions in zip(gammas, grid.tolist(), strict=True):
        names = [criterion.Decision(each).name.lower() for each in decisions]
        assert names == literal(X, D, redundancy=gamma)[1]


@pytest.mark.parametrize(
    "change",
    [lambda X: X * 1e3, lambda X: X * 1e140, lambda X: X * 1e-200, np.negative, lambda X: X + 1e7],
)
def test_units_do_not_matter(change):
    X, D = problem(3)
    expected, changed = FSSRS().fit(X, D), FSSRS().fit(change(X), D)
    np.testing.assert_array_equal(changed.decisions_, expected.decisions_)
    np.testing.assert_allclose(changed.relevance_, expected.relevance_, atol=1e-7)


@pytest.mark.parametrize(
    "form", [sp.csr_matrix, sp.coo_array, pd.DataFrame, np.uint8, np.float32, np.ndarray.tolist]
)
def test_a_block_may_have_any_form(form):
    X, D = problem(4)
    X = np.round(np.abs(X) * 20)
    stream = FSSRS().stream(D)
    stream.push(form(X))
    stream.push(X[:, :0])
    assert stream.decisions.tolist() == literal(X, D)[1]


def test_logical_labels_with_empty_rows_and_a_constant_label():
    X, D = problem(5)
    Y = np.column_stack([D > 0.5, np.zeros(N)])
    assert not Y.any(axis=1).all()
    relevance, decisions = literal(X, Y)
    selector = FSSRS().fit(X, Y)
    np.testing.assert_allclose(selector.relevance_, relevance, atol=1e-10)
    assert selector.decisions_.tolist() == decisions


def test_one_label_is_two_classes():
    X, D = problem(6)
    y = D[:, 0] > 0.3
    np.testing.assert_allclose(FSSRS().fit(X, y[:, None]).scores_, FSSRS().fit(X, y).scores_)


@pytest.mark.parametrize("dependency", ["pairwise", "joint"])
def test_categories_are_not_binned(dependency):
    X, D = problem(7)
    X[:, 0] = np.argsort(np.argsort(D[:, 0])) // 2
    mask = np.arange(30) == 0
    selector = FSSRS(dependency=dependency).fit(X, D, categorical=mask)
    assert selector.decisions_.tolist() == literal(X, D, dependency=dependency, categorical=mask)[1]
    assert selector.decisions_.tolist() != literal(X, D, dependency=dependency)[1]


def test_an_empty_selection_names_the_largest_relevance():
    X, D = problem(8)
    largest = literal(X, D, relative=False)[0].max()
    with pytest.raises(ValueError, match=f"largest relevance is {largest:.3g}"):
        FSSRS(0.99, 0.98, relative=False).fit(X, D)
    assert FSSRS().stream(D).selected.tolist() == []


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_refused_block_changes_nothing(value, word):
    X, D = problem(9)
    D[4] = 0  # an unlabelled row is checked too
    stream = FSSRS().stream(D)
    stream.push(X[:, :10])
    bad = X[:, 10:].copy()
    bad[4, 5] = value
    for columns, position in ((bad, 15), (bad[:, 5], 10)):
        with pytest.raises(ValueError, match=f"{word} in column {position}, row 4"):
            stream.push(columns)
    with pytest.raises(ValueError, match=r"shape \(60,\)"):
        stream.push(X.T)
    stream.push(X[:, 10:])
    assert stream.decisions.tolist() == literal(X, D)[1]


def test_a_stream_can_be_copied_to_another_process():
    X, D = problem(10)
    stream = FSSRS(irrelevant=0).stream(D)
    stream.push(X[:, :3])
    copy = pickle.loads(pickle.dumps(stream))
    for each in (stream, copy):
        each.push(X[:, 3:])
    assert copy.largest_relevance == stream.largest_relevance


@pytest.mark.parametrize(
    "bad", [{"strong": 2}, {"redundancy": -1}, {"dependency": "both"}, {"n_bins": 1}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        FSSRS(**bad).stream(problem(0)[1])


def test_a_target_that_does_not_vary_is_refused():
    with pytest.raises(ValueError, match="differ between rows"):
        FSSRS().fit(problem(0)[0], np.full((N, 4), 0.25))


@pytest.mark.parametrize(
    "asked", ["selected", "decisions", "n_held", "largest_relevance", "n_seen"]
)
@pytest.mark.parametrize("shape", [(N,), (N, 1)])
def test_single_columns_from_one_reused_array_give_what_a_block_gives(asked, shape, monkeypatch):
    monkeypatch.setattr("jaxfs.selectors.stream._WAITING_CELLS", 7 * N)
    X, D = problem(0)
    whole, single, column = FSSRS().stream(D), FSSRS().stream(D), np.empty(shape)
    whole.push(X)
    for column[:] in X.T.reshape(-1, *shape):
        single.push(column)
    with pytest.raises(ValueError, match=f"NaN in column {X.shape[1]},"):
        pickle.loads(pickle.dumps(single)).push(column * np.nan)
    np.testing.assert_array_equal(getattr(single, asked), getattr(whole, asked))
