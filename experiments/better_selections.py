"""Can tuning, or a variant, beat the RMLFS paper's figures without seeing the test rows?

    python -m experiments.better_selections --validate   two folds of the training rows
    python -m experiments.better_selections              the test rows

A cell is 3NN's micro-F1 on unscaled features, averaged over the top 1% to 20% of them.
"""

import argparse

import pandas as pd
from sklearn.model_selection import KFold

import jaxfs
from objectives import rarity

SETS = ["flags", "genbase", "medical", "enron", "arts", "education", "entertain", "health"]
SETS += ["recreation", "reference", "science", "social", "society"]
SELECTORS = {"RMLFS": jaxfs.RMLFS(), "Rarity": jaxfs.ObjectiveSelector(rarity.objective)}


def micro_f1(selection, data, cv=None):
    scores = jaxfs.evaluate(selection, data, learner="3nn", scale=None, cv=cv, progress=False)
    return float(scores.micro_f1.mean())


def on_validation_rows(data):
    splits = list(KFold(4, shuffle=True, random_state=0).split(data.train.X))[:2]
    return {name: micro_f1(selector, data.train, splits) for name, selector in SELECTORS.items()}


def on_test_rows(data):
    tuned = jaxfs.tune(jaxfs.RMLFS(), data.train.X, data.train.Y, cv=3, progress=False)
    selections = SELECTORS | {"RMLFS, tuned": tuned.order_}
    return {name: micro_f1(selection, data) for name, selection in selections.items()}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args(argv)
    score = on_validation_rows if arguments.validate else on_test_rows
    table = pd.DataFrame({name: score(jaxfs.load(name)) for name in arguments.sets})
    print(table.assign(mean=table.mean(axis=1)).T.round(4).to_string())


if __name__ == "__main__":
    main()
