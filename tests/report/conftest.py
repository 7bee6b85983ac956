import contextlib
import re

import pytest


@pytest.fixture(scope="session")
def study(cli, tmp_path_factory):
    """Run a command in a folder of its own, on a table if one is given, and return its study."""
    from kernelsearch._record.folder import StudyFolder

    def run(*arguments, table=None):
        folder = tmp_path_factory.mktemp("report")
        with contextlib.chdir(folder):
            if table is not None:
                table.to_csv("table.csv", index=False)
                arguments = *arguments, "--dataset", "table.csv"
            result = cli(*arguments, "--no-tracking", "--jobs", 1)
        # Only the warnings of other libraries are shown with their category.
        assert not re.search(r"Warning: \w*Warning", result.stderr), result.stderr
        (header,) = folder.glob("studies/*/study.json")
        return StudyFolder(header.parent)

    return run


@pytest.fixture(scope="session")
def heart(study):
    return study("optimize", "--dataset", "heart", "--trials", 45, "--folds", 4)
