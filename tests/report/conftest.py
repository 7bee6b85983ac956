import pytest

from tests.report.pages import Report, report_of
from tests.support import messy_table, waves


@pytest.fixture(scope="session")
def birds(tmp_path_factory):
    """A search of three classes, from a file with gaps, categories and columns of no use."""
    table = messy_table(150).assign(
        specimen_id=[f"b{row // 2:03}" for row in range(150)], planet="earth"
    )
    path = tmp_path_factory.mktemp("birds") / "birds.csv"
    table.to_csv(path, index=False)
    kernels = ["linear", "gaussian", "laplacian"]
    return Report.of_file(path, target="species", trials=45, folds=3, kernels=kernels)


@pytest.fixture(scope="session")
def wavy():
    """A regression by an ensemble, with a metric of which less is better."""
    options = {"metric": "rmse", "kernels": ["gaussian", "laplacian"], "trials": 8, "folds": 3}
    return report_of(*waves(), task="regression", **options)
