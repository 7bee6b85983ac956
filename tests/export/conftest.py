import numpy as np
import pytest

from tests.support import messy_table


@pytest.fixture(scope="session")
def table_for():
    """Makes messy rows whose ``target`` has three classes, two, or a value."""

    def make(kind, n=150, seed=0):
        table, rng = messy_table(n, seed), np.random.default_rng(seed + 100)
        species = table.pop("species")
        signal = np.sin(table["length"].fillna(11)) + (table["colour"] == "red")
        targets = {
            "three": species,
            "two": np.where(species == "adelie", "adelie", "other"),
            "value": (1000 + 50 * (signal + rng.normal(0, 0.3, n))).round(2),
        }
        return table.assign(target=targets[kind])

    return make
