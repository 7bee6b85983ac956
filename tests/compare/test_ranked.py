import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from tests.support import blobs, rings, write_table

KERNELS = "linear,gaussian,laplacian"


@pytest.fixture(scope="module")
def summaries(optimize):
    """Six data sets with the same labels in the same order. The first two have baselines."""
    return {
        f"set{k}": optimize(
            f"set{k}",
            write_table(f"set{k}.csv", *rings(60, seed=k)),
            kernels=KERNELS,
            baselines=k < 2,
        )
        for k in range(6)
    }


def scores_in(summaries):
    return pd.DataFrame(
        {family["kernel"]: family["cv_score"] for family in summary["families"]}
        | {f"{b['name']} baseline": b["score"] for b in summary["baselines"]}
        for summary in summaries
    ).round(10)


def friedman(ranks):
    """Conover's form of the statistic, which allows for ties."""
    n, k = ranks.shape
    spread = (ranks**2).sum() - n * k * (k + 1) ** 2 / 4
    return chi2.sf((k - 1) * ((ranks.sum(axis=0) - n * (k + 1) / 2) ** 2).sum() / spread, k - 1)


def p_values(text):
    return [float(p) for p in re.findall(r"p = ([\d.e-]*\d)", text)]


def test_the_ranks_and_the_test_are_of_what_every_study_has(summaries, records, cli):
    scores, found = scores_in(summaries.values()), records(*summaries)
    ranks = scores[KERNELS.split(",")].rank(axis=1, ascending=False)
    table = pd.DataFrame(found.values()).set_index("study").replace("", np.nan).astype(float)
    printed = cli("compare", *summaries).stdout

    np.testing.assert_allclose(table.loc[list(summaries), scores.columns], scores)
    assert table.loc["mean rank"].dropna().to_dict() == pytest.approx(ranks.mean().to_dict())
    assert table.loc["set3", "estimate"] == summaries["set3"]["estimate"]["score"]
    assert p_values(printed) == pytest.approx([friedman(ranks.to_numpy())], rel=0.05)
    assert "not all equally good" in printed and "too few" not in printed
    assert "score in every study: linear baseline, forest baseline, boosting baseline" in printed


def test_two_data_sets_are_too_few_and_baselines_are_at_a_disadvantage(summaries, cli):
    scores = scores_in([summaries["set0"], summaries["set1"]])
    ranks = (s.rank(axis=1, ascending=False) for s in (scores, scores[KERNELS.split(",")]))
    printed = cli("compare", "set0", "set1").stdout

    assert p_values(printed) == pytest.approx([friedman(r.to_numpy()) for r in ranks], rel=0.05)
    assert "2 data sets are too few to tell" in printed and "equally good" not in printed
    assert "the ranks favour the families" in printed


def test_two_families_get_the_sign_test_and_one_gets_no_rank(summaries, optimize, cli):
    optimize("two", write_table("two.csv", *rings(100)), kernels="linear,gaussian")
    printed = cli("compare", *summaries, "two").stdout
    # No line divides two rings, so the Gaussian wins all seven times.
    assert "The sign test" in printed
    assert p_values(printed) == pytest.approx([2 / 2**7], rel=0.05)

    optimize("one", write_table("one.csv", *blobs(60)), kernels="linear,cauchy")
    printed = cli("compare", "set2", "one").stdout
    assert "Nothing is ranked" in printed and "mean rank" not in printed


def test_families_that_are_always_level_get_no_test(optimize, cli):
    for n_rows in (30, 36):
        y = np.arange(n_rows) % 2
        X = 100 * y[:, None] + np.random.default_rng(0).normal(size=(n_rows, 3))
        optimize(f"easy{n_rows}", write_table(f"easy{n_rows}.csv", X, y), kernels=KERNELS)
    printed = cli("compare", "easy30", "easy36").stdout
    assert "the 3 ranked columns are level" in printed and not p_values(printed)


def test_the_smallest_error_has_the_first_rank(optimize, records):
    for n_rows in (60, 70):
        X = rings(n_rows)[0]
        table = write_table(f"bowl{n_rows}.csv", X, (X**2).sum(axis=1))
        optimize(f"bowl{n_rows}", table, "--metric", "rmse", "--preset", "classic")
    found = records("bowl60", "bowl70")
    assert 0 < float(found["bowl60"]["gaussian"]) < float(found["bowl60"]["linear"])
    assert (found["mean rank"]["gaussian"], found["mean rank"]["linear"]) == ("1.0", "2.0")
