import warnings

import numpy as np
import pandas as pd
import pytest

from kernelsearch._data.loading import load_table
from kernelsearch._errors import KernelSearchWarning, speaking_as_command

BASE = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60).round(4), "y": ["a", "b"] * 30})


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


@pytest.fixture
def load_frame(write):
    """Return a function that saves a frame, and loads it as the command does."""

    def save_and_load(frame, **options):
        with speaking_as_command():
            return load_table(write(frame.to_csv(index=False)), **{"target": "y"} | options)

    return save_and_load


@pytest.fixture
def load(load_frame):
    """Return a function that loads BASE with more columns in front, or with another y."""

    def load_with(columns, **options):
        rest = BASE.drop(columns=list(columns), errors="ignore")
        return load_frame(pd.DataFrame(columns, index=BASE.index).join(rest), **options)

    return load_with
