from types import SimpleNamespace

import pytest

from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation import budget
from tests.support import make_plan, waves

GB = 10**9


@pytest.mark.parametrize(
    ("content", "expected"),
    [(f"{2 * GB}\n", GB // 2), ("max\n", 4 * GB), (f"{2**63 - 4096}\n", 4 * GB), (None, 4 * GB)],
    ids=["limited", "unlimited", "unlimited in cgroup v1", "no container"],
)
def test_the_default_is_a_quarter_of_the_containers_memory(
    monkeypatch, tmp_path, content, expected
):
    if content:
        (tmp_path / "memory.max").write_text(content)
    monkeypatch.setattr(budget, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=16 * GB))

    assert budget.Budget().total == expected


def test_ridge_gets_only_as_many_threads_as_can_hold_its_matrix():
    # The matrix of 5,000 rows takes 200 MB.
    def plan(memory, **settings):
        return make_plan(*waves(5000), task="regression", jobs=8, memory=memory, **settings)

    assert plan("1GB").budget.n_threads == 2
    assert plan("300MB").settings.learners == ("svr",)
    with pytest.raises(KernelSearchError, match="Raise memory"):
        plan("300MB", learners="ridge")
