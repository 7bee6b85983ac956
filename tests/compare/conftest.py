import csv
import io

import pytest


@pytest.fixture(scope="module")
def optimize(cli, tmp_path_factory):
    """Runs a small study, in a working folder that the module's tests share."""

    def run(study, dataset, *options, kernels="linear,gaussian", baselines=False):
        return cli.json(
            *("optimize", "--study", study, "--dataset", dataset, "--kernels", kernels),
            *("--trials", 6, "--folds", 3, "--jobs", 1, "--no-prune", "--no-tracking"),
            "--baselines" if baselines else "--no-baselines",
            *options,
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("compare"))
        patch.setattr("kernelsearch._engine.run._write_report", lambda *arguments: None)
        yield run


@pytest.fixture(scope="module")
def records(cli):
    """Returns the comparison's CSV, by study."""

    def read(*studies):
        text = cli("compare", *studies, "--format", "csv").stdout
        return {row["study"]: row for row in csv.DictReader(io.StringIO(text))}

    return read
