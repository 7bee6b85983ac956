"""What the task and the preset fill in, wherever the user has set nothing."""

from collections.abc import Sequence
from typing import Any, TypeVar

from kernelsearch._data.dataset import Dataset
from kernelsearch._evaluation.budget import Budget
from kernelsearch._kernels.distances import COMPILED_BASES
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._learners.regressors import ridge_bytes
from kernelsearch._record.settings import Settings
from kernelsearch._scorers.lookup import DEFAULT_METRICS

S = TypeVar("S", bound=Settings)

_BEST: dict[str, Any] = {
    "geometry": ("plain", "weighted", "whitened"),
    "select": "ensemble",
}
_BEST_FOR_TASK: dict[str, dict[str, Any]] = {
    "classification": {"scaling": ("standard", "rank"), "learners": ("svc", "svc_l2")},
    "regression": {"scaling": ("standard", "minmax", "rank")},
}
# From this many rows, ``best`` fits cells of that size.
ROWS_FOR_CELLS, CELL_SIZE = 20_000, 3000
# Kernel ridge costs the cube of the rows. Past these it would take most of a search's time, in
# cells too, where it also keeps every row in the model.
_MOST_ROWS_FOR_RIDGE = 6000


def filled_in(
    settings: S, dataset: Dataset, families: Sequence[KernelFamily], is_sparse: bool
) -> S:
    """``is_sparse`` is whether the rows are so when they reach the scaling."""
    task = dataset.target.task
    is_searched = settings.kind == "search" and not getattr(settings, "configs", ())
    preset = "best" if task == "regression" and is_searched else "classic"
    settings = settings.with_defaults(
        {"task": task, "preset": preset, "metric": DEFAULT_METRICS[task]}
    )

    defaults: dict[str, Any] = {}
    # Centring would fill in sparse rows, and would spoil the counts or bits that other bases read.
    is_left_as_it_is = is_sparse or any(family.base not in COMPILED_BASES for family in families)
    if settings.preset == "best":
        defaults = _BEST | _BEST_FOR_TASK[task]
        if len(dataset) > ROWS_FOR_CELLS and not (is_left_as_it_is or dataset.is_raw):
            defaults["cell_size"] = CELL_SIZE
    if is_left_as_it_is:
        defaults |= {"scaling": ("none",), "geometry": ("plain",)}
    if task == "regression":
        n_rows = len(dataset)
        has_room = ridge_bytes(n_rows) <= Budget(settings.memory).for_fits
        defaults["learners"] = (
            ("svr", "ridge") if has_room and n_rows <= _MOST_ROWS_FOR_RIDGE else ("svr",)
        )
    return settings.with_defaults(defaults)
