import runpy

import numba
import pytest

from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.jit import compiled, is_compiled


def test_compiles_when_no_cache_directory_is_writable(tmp_path, monkeypatch):
    # A file in a directory's place stops even an administrator, whom permissions do not.
    blocker = tmp_path / "__pycache__"
    blocker.touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(blocker / "numba"))
    monkeypatch.setattr(
        "numba.core.caching.AppDirs.user_cache_dir", str(blocker / "user"), raising=True
    )
    source = tmp_path / "loops.py"
    source.write_text("def double(x):\n    return 2 * x\n")
    double = runpy.run_path(str(source))["double"]

    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(double, cache=True)
    assert compiled(double)(21) == 42


def test_it_is_known_whether_a_first_fit_has_to_compile(blobs, fit, tmp_path, monkeypatch):
    fit(blobs()[0], Kernel(find_family("linear")))
    assert is_compiled()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not is_compiled()
