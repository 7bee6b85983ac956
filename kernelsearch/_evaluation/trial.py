"""One configuration, and what its cross-validation found."""

from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any, Literal

DIAGNOSTICS = (
    "bend",
    "extra_crossings",
    "locality",
    "sv_fraction",
    "train_gap",
    "smooth_at_small_gamma",
)
# Gamma counts as small up to this, once multiplied by the typical distance between rows.
SMALL_RELATIVE_GAMMA = 0.1
# How many trials are under way at once.
DEFAULT_IN_FLIGHT = 8


@dataclass(frozen=True)
class Config:
    """Absolute parameters; those that the family does not use are None."""

    kernel: str
    gamma: float | None
    degree: int | None
    C: float
    scaling: str

    def __str__(self) -> str:
        gamma = "" if self.gamma is None else f" gamma={self.gamma:.4g}"
        degree = "" if self.degree is None else f" degree={self.degree}"
        return f"{self.kernel}{gamma}{degree} C={self.C:.4g} {self.scaling}"


@dataclass(frozen=True, eq=False)
class Trial:
    """A finished trial.

    ``coordinates`` is the point in the sampler's terms, and ``steered`` says whether earlier
    scores led there. A pruned trial has the scores and diagnostics of its first folds, and a
    failed one its ``error``. Only a complete one has ``outputs``: those of every fold's
    validation rows in turn.
    """

    number: int
    config: Config
    coordinates: dict[str, Any]
    relative_gamma: float | None
    steered: bool
    state: Literal["complete", "pruned", "failed"]
    fold_scores: tuple[float, ...] = ()
    diagnostics: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None
    outputs: Any = None

    @property
    def cv_score(self) -> float:
        return fmean(self.fold_scores)

    @property
    def cv_std(self) -> float:
        return stdev(self.fold_scores) if len(self.fold_scores) > 1 else 0.0

    @property
    def bend(self) -> float:
        return self.diagnostics["bend"]

    @property
    def has_small_gamma(self) -> bool:
        return is_small_gamma(self.relative_gamma)

    def summary(self) -> dict[str, Any]:
        """Return the public form, as in ``--json`` and exports."""
        return {
            "trial": self.number,
            **vars(self.config),
            "cv_score": self.cv_score,
            "fold_scores": list(self.fold_scores),
            "diagnostics": self.diagnostics,
        }


def is_small_gamma(relative_gamma: float | None) -> bool:
    return relative_gamma is not None and relative_gamma <= SMALL_RELATIVE_GAMMA
