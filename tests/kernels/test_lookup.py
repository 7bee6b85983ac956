import numpy as np
import pytest

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._kernels.lookup import find_families, find_family


@pytest.mark.parametrize(
    ("typed", "name"),
    [("RBF", "gaussian"), ("poly", "polynomial"), (" Cauchy-Laplace ", "cauchy_laplace")],
)
def test_names_are_forgiving(typed, name):
    assert find_family(typed).name == name


def test_default_is_all_seven_and_repeats_are_dropped():
    assert len(find_families(None)) == 7
    families = find_families(["rbf", "linear", "gaussian"])
    assert [family.name for family in families] == ["gaussian", "linear"]


def test_family_is_imported_from_a_module(tmp_path, monkeypatch):
    (tmp_path / "own_kernels.py").write_text(
        "from kernelsearch._kernels.family import KernelFamily\n"
        "SQUARE = KernelFamily('square', 'dot', lambda dot: dot**2, ())\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert find_family("own_kernels:SQUARE").name == "square"


@pytest.mark.parametrize(
    ("kernels", "message"),
    [
        (["gausian"], "Did you mean 'gaussian'"),
        ([3.5], "Unknown kernel"),
        ([], "Name at least one"),
        (["no_such_module:FAMILY"], "Cannot load the kernel"),
        (["math:pi"], "is a float, not a KernelFamily"),
        (["linear", KernelFamily("linear", "dot", np.exp, ())], "Two kernel families are called"),
    ],
)
def test_mistakes_are_explained(kernels, message):
    with pytest.raises(KernelSearchError, match=message):
        find_families(kernels)
