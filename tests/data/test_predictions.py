import pytest

from runner.data import DatasetConfig, load_predictions, predictions_from_arrays
from runner.errors import InputError


def test_a_file_of_labels_and_probabilities(write):
    path = write(
        "id,truth,a,always,chance\n1,Yes,yes,no,0.9\n2,no,YES,no,0.2\n3,,no,no,0.5\n"
        "4,no,,no,0.1\n5,Yes,No,no,1\n"
    )
    dataset, values = load_predictions(DatasetConfig(path=path, target="truth"))
    assert dataset.labels.tolist() == ["Yes", "no", "Yes"]
    assert {name: column.tolist() for name, column in values.items()} == {
        "a": [0, 0, 1],
        "always": [1, 1, 1],
        "chance": [0.9, 0.2, 1],
    }
    assert dataset.dropped_rows == {"no target": 1, "no prediction": 1}
    assert '"chance" is read as the probability of "Yes".' in dataset.notes
    assert (dataset.matrix.shape, dataset.left_out) == ((3, 0), {"id": "a row counter"})


def test_the_bundled_example():
    dataset, values = load_predictions(DatasetConfig(source="example_predictions"))
    assert (dataset.n_rows, list(values)) == (569, ["logistic", "knn", "tree"])
    assert all(0.9 < (column == dataset.y).mean() < 1 for column in values.values())


@pytest.mark.parametrize(
    ("truth", "predicted", "task", "expected"),
    [
        ([0, 1, 1], [1.0, 1.0, 0.0], None, [1, 1, 0]),
        ([0, 1, 1], [True, True, False], None, [1, 1, 0]),
        ([1, 2, 3], ["3", "1.0", "1"], None, [3, 1, 1]),
        (["b", "c", "d"], ["a", "C", "d"], None, ["a", "c", "d"]),
        ([2, 3, 4], [1, 3, 10], "classification", [1, 3, 10]),
    ],
)
def test_labels_match_across_columns(truth, predicted, task, expected):
    dataset, values = predictions_from_arrays(truth, {"m": predicted}, task=task)
    assert dataset.labels.tolist() == truth
    assert dataset.classes[values["m"]].tolist() == expected


def test_fractions_mean_regression():
    dataset, values = predictions_from_arrays([1, 2, 3] * 3, {"m": [1.5, 2, 2.5] * 3})
    assert (dataset.task, values["m"][0]) == ("regression", 1.5)


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        (["a", "b", "a"], ["a", "b", "c"], 'row 2: "c" is a third label'),
        (["a", "b", "c"], [0, 1, 2], "shares no label"),
        ([1, 2, 3] * 3, [1, 2, 4] * 3, "task=classification or dataset.task=regression"),
        ([0.5, 1.5, 2.5], ["a", "b", "a"], "not a number"),
        ([0, 1, 1], [0, 1], "m: it has 2 values, but y_true has 3"),
    ],
)
def test_message(truth, predicted, message):
    with pytest.raises(InputError, match=message):
        predictions_from_arrays(truth, {"m": predicted})


@pytest.mark.parametrize("scores", [[-0.8, 1.3, 0.1] * 7, list(range(-10, 11))])
def test_decision_scores(scores):
    dataset, values = predictions_from_arrays([0, 1, 1] * 7, {"m": scores})
    assert (values["m"].dtype, values["m"].tolist()) == (float, scores)
    assert "decision score" in dataset.notes[0]


def test_labels_that_the_truth_tells_apart_stay_apart():
    dataset, values = predictions_from_arrays(list("aAb"), {"m": list("AAa")})
    assert (dataset.labels.tolist(), dataset.classes[values["m"]].tolist()) == (
        list("aAb"),
        list("AAa"),
    )
