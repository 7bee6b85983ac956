import warnings

import pytest

from kernelsearch._errors import KernelSearchWarning


@pytest.fixture(autouse=True)
def unexpected_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error", KernelSearchWarning)
        yield


@pytest.fixture
def ignore_warnings(unexpected_warnings_fail):
    warnings.simplefilter("ignore", KernelSearchWarning)


@pytest.fixture
def write(tmp_path):
    """Return a function that saves text or bytes, and returns the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save
