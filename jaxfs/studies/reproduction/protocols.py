"""One cell of an experiment: a method on a fold, under both protocols.

The two differ only in which rows choose the settings. `fair` asks validation rows, cut from the
training rows, and `paper` asks the test rows. So they share their fits and their scores.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from jaxfs.metrics import HIGHER_IS_BETTER
from jaxfs.selectors.base import Setting
from jaxfs.studies.evaluation.folds import Fold, folds
from jaxfs.studies.reproduction.design import PROTOCOLS, Learner, Method, Rules
from jaxfs.studies.reproduction.trials import Trials
from jaxfs.studies.sweeping import grid_settings

#: A method's setting, by its position, and the learner's own parameters.
Candidate = tuple[int, Setting]


def run_cell(
    fold: Fold, method: Method, rules: Rules, sizes: Sequence[int] | None, *, is_own: bool = False
) -> xr.Dataset:
    """Tune and score. `running.run_design` describes the variables."""
    test = Trials(fold, method, sizes)
    inner = folds(fold.train, cv=3)[: rules.n_validation]
    judges = {"fair": [Trials(each, method, sizes) for each in inner], "paper": [test]}
    steps = range(len(sizes or [None]))
    if is_own:
        test.fit(range(len(method.settings)))
    cell = _blank(rules, steps)
    first = next(iter(rules.learners.values()))
    leading = {}
    for protocol, trials in judges.items():
        settings = range(len(method.settings) if protocol in method.tuned_under else 1)
        leading[protocol] = _choose(trials, settings, first, rules, steps)[0][0]
        for name, learner in rules.learners.items():
            if name in method.skips:
                continue
            scored = steps[learner.steps]
            for place, chosen in enumerate(_choose(trials, settings, learner, rules, steps)):
                at: dict[str, Any] = {"learner": name, "metric": learner.metrics[place]}
                words = _spelt({**method.settings[chosen[0]], **chosen[1]})
                cell.choice.loc[at | {"protocol": protocol}] = words
                at["step"] = list(scored)
                found = test.scores(learner, *chosen, scored)
                cell.score.loc[at | {"protocol": protocol}] = found[:, place]
                if protocol == "fair" and rules.picks_size:
                    cell.validation.loc[at] = _mean(trials, learner, chosen, scored)[:, place]

    used = test.sizes(leading["fair"])
    cell["n_features"] = "step", np.array(used, dtype=float)
    subset = test.ranking(leading["fair"]).best_first[: 0 if method.selector is None else used[-1]]
    cell["subset"] = xr.DataArray(subset, {"rank": np.arange(len(subset)) + 1})
    cell["choice"] = cell.choice.astype(str)
    return cell.merge(_whole_grid(test, first, steps), join="left") if is_own else cell


def _choose(
    trials: Sequence[Trials], settings: Sequence[int], learner: Learner, rules: Rules, steps: range
) -> list[Candidate]:
    """For each of the learner's metrics, the best candidate on these trials, or the first such."""
    scored = steps[learner.steps]
    if learner.guide is not None:
        settings = [_choose(trials, settings, rules.learners[learner.guide], rules, steps)[0][0]]
        scored = scored[len(scored) // 2 :][:1]
    candidates = [(setting, each) for setting in settings for each in grid_settings(learner.grid)]
    if len(candidates) == 1:
        return candidates * len(learner.metrics)
    for trial in trials:
        trial.fit(settings)
    signs = [1 if HIGHER_IS_BETTER[metric] else -1 for metric in learner.metrics]
    gains = np.array([_mean(trials, learner, each, scored) for each in candidates]) * signs
    gains = gains.max(axis=1) if rules.picks_size else gains.mean(axis=1)
    best = np.nan_to_num(gains, nan=-np.inf).argmax(axis=0)
    return [candidates[place if learner.guide is None else best[0]] for place in best]


def _mean(trials: Sequence[Trials], learner: Learner, candidate: Candidate, steps: range) -> Any:
    return np.mean([trial.scores(learner, *candidate, steps) for trial in trials], axis=0)


def _blank(rules: Rules, steps: range) -> xr.Dataset:
    metrics = dict.fromkeys(each for one in rules.learners.values() for each in one.metrics)
    names = {"protocol": PROTOCOLS, "learner": rules.learners, "metric": metrics, "step": steps}
    score = xr.DataArray(np.nan, {dim: list(values) for dim, values in names.items()}, list(names))
    choice = xr.full_like(score.isel(step=0, drop=True), "", dtype=object)
    cell = xr.Dataset({"score": score, "choice": choice})
    if rules.picks_size:
        cell["validation"] = score.isel(protocol=0, drop=True).copy()
    return cell


def _whole_grid(test: Trials, learner: Learner, steps: range) -> xr.Dataset:
    """For the paper's figures: every setting's test scores and size, and the first's objective."""
    settings, grid = range(len(test.method.settings)), test.method.grid
    shape = [len(values) for values in grid.values()]
    option = grid_settings(learner.grid)[0]
    scores = np.array([test.scores(learner, setting, option, steps) for setting in settings])
    sizes = np.array([test.sizes(setting)[-1] for setting in settings], dtype=float)
    history = test.ranking(0).attributes.get("history_", [])
    return xr.Dataset(
        {
            "grid_score": ((*grid, "step", "metric"), scores.reshape(*shape, *scores.shape[1:])),
            "grid_size": (tuple(grid), sizes.reshape(shape)),
            "history": xr.DataArray(history, {"iteration": np.arange(len(history)) + 1}),
        },
        {"metric": list(learner.metrics), **{name: list(values) for name, values in grid.items()}},
    )


def _spelt(setting: Setting) -> str:
    return ", ".join(f"{name}={value:g}" for name, value in setting.items())
