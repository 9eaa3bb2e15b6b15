import numpy as np
import pytest
from sklearn import metrics as sk

from runner.metrics import Truth
from runner.metrics.losses import row_terms


def batch(n_classes):
    random = np.random.default_rng(0)
    y = np.arange(90) % n_classes
    split = np.repeat([0, 1, 2], [40, 25, 60])
    row = np.concatenate([random.permutation(90)[:size] for size in (40, 25, 60)])
    votes = random.integers(1, 4, (len(row), n_classes)) + np.eye(n_classes)[y[row]]  # with ties
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    truth = Truth(y, np.arange(n_classes), 1 if n_classes == 2 else None)
    return truth, split, row, probabilities.argmax(axis=1), probabilities, probabilities


def test_a_splits_terms_average_to_its_scores():
    truth, split, row, predicted, _, probabilities = arguments = batch(2)
    terms = row_terms(*arguments)
    for here in (split == 0, split == 1, split == 2):
        actual, chance = truth.y[row[here]], probabilities[here, 1]
        expected = {
            "accuracy": sk.accuracy_score(actual, predicted[here]),
            "log_loss": sk.log_loss(actual, chance),
            "brier": sk.brier_score_loss(actual, chance),
            "placement": sk.roc_auc_score(actual, chance),
        }
        assert {name: terms[name][here].mean() for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_terms_depend_on_their_own_split_alone(n_classes):
    truth, split, *arrays = batch(n_classes)
    together, here = row_terms(truth, split, *arrays), split == 1
    alone = row_terms(truth, split[here] * 0, *(array[here] for array in arrays))
    for name, term in alone.items():
        np.testing.assert_array_equal(term, together[name][here])


def test_a_split_of_one_class_places_no_row():
    truth, scores = Truth(np.array([0, 0, 1]), np.arange(2), 1), np.eye(2)[[0, 1, 0, 1]]
    terms = row_terms(
        truth, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 2]), np.zeros(4, int), scores, None
    )
    assert terms["placed"].tolist() == terms["placement"].tolist() == [0, 0, 1, 1]
