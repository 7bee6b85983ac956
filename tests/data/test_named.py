import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelsearch import load_dataset
from kernelsearch._data.loading import load_table
from kernelsearch._data.named import NAMED_SETS
from kernelsearch._errors import KernelSearchError


@pytest.mark.usefixtures("ignore_warnings")
@pytest.mark.parametrize(("name", "about"), NAMED_SETS.items())
def test_set_is_as_listed_and_keeps_every_column(name, about):
    X, y = load_dataset(name)
    data = load_table(name.upper())
    assert X.shape == (about.rows, about.features)
    assert (data.name, data.target_is_guessed) == (name, False)
    assert_array_equal(data.X, X)
    if about.classes is None:
        assert (data.target.task, y.dtype) == ("regression", float)
        assert_array_equal(data.target.values, y)
    else:
        assert y.nunique() == about.classes
        assert [data.target.classes[code] for code in data.target.values] == list(map(str, y))


def test_published_facts():
    assert load_table("cmc").target.counts == {"long_term": 333, "no_use": 629, "short_term": 511}
    assert load_dataset("heart")[0]["oldpeak"][:3].tolist() == [2.4, 1.6, 0.3]
    assert load_dataset("concrete")[1].agg(["min", "max"]).round(2).tolist() == [2.33, 82.6]
    X, y = load_dataset("letter")
    assert_array_equal(load_dataset("abe")[0], X[y.isin(["A", "B", "E"])])


def test_options_apply_to_a_named_set():
    data = load_table("cmc", drop=["1"], categorical=["husband_occupation"])
    assert data.ignored == {"wife_age": "dropped"}
    assert data.schema.columns[5].categories == ("1", "2", "3", "4")


@pytest.mark.parametrize("load", [load_dataset, load_table])
@pytest.mark.parametrize(
    ("name", "message"), [("Diabetes", "not shipped.*diabetes.csv"), ("cmcc", "Did you mean 'cmc'")]
)
def test_other_names_are_explained(load, name, message):
    with pytest.raises(KernelSearchError, match=message):
        load(name)


def test_own_diabetes_file(tmp_path):
    rows = np.random.default_rng(0).uniform(0, 200, (768, 9)).round(1)
    rows[:, 8] = np.arange(768) % 3 == 0
    np.savetxt(tmp_path / "diabetes.csv", rows, fmt="%g", delimiter=",")
    data = load_table(str(tmp_path / "diabetes.csv"))
    assert (data.name, data.target.counts) == ("diabetes", {"0": 512, "1": 256})
    assert_array_equal(data.X, rows[:, :8])
