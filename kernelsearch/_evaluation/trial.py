"""One configuration, and what its cross-validation found."""

from dataclasses import KW_ONLY, dataclass, field
from math import isnan, nan
from statistics import stdev
from typing import Any, Literal

from kernelsearch._data.target import Outputs
from kernelsearch._learners.config import Config, Point, is_small_gamma

DIAGNOSTICS = (
    "bend",
    "extra_crossings",
    "locality",
    "sv_fraction",
    "train_gap",
    "smooth_at_small_gamma",
)
# How many trials are under way at once.
DEFAULT_IN_FLIGHT = 8

# Why a trial was tried: it was listed, it opened its family, the sampler proposed it, or it was a
# step towards a small gamma.
Origin = Literal["grid", "opening", "sampler", "step"]


@dataclass(frozen=True, eq=False)
class Trial:
    """A finished trial. Scores follow scikit-learn's signs, so that higher is always better.

    Attributes
    ----------
    coordinates : dict
        The point in the sampler's terms.
    fold_scores : tuple of float
        Those of the folds that ran, which for a pruned trial are the first. NaN where a fold has
        no score of its own.
    cv_score : float
        NaN unless the trial is complete.
    guide_score : float or None
        A smoother score for the sampler to follow, if the search has one.
    outputs : Outputs or None
        A complete trial's out-of-fold outputs.
    """

    number: int
    config: Config
    state: Literal["complete", "pruned", "failed"]
    _: KW_ONLY
    coordinates: Point = field(default_factory=dict)
    origin: Origin = "grid"
    relative_gamma: float | None = None
    fold_scores: tuple[float, ...] = ()
    cv_score: float = nan
    guide_score: float | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None
    outputs: Outputs | None = None

    @property
    def family(self) -> str:
        return self.config.family

    @property
    def is_steered(self) -> bool:
        """Whether earlier scores led to it."""
        return self.origin in ("sampler", "step")

    @property
    def cv_std(self) -> float:
        scores = [score for score in self.fold_scores if not isnan(score)]
        return stdev(scores) if len(scores) > 1 else 0.0

    @property
    def bend(self) -> float | None:
        """None if there is no space between rows to measure it in, as with a precomputed kernel."""
        return self.diagnostics.get("bend")

    @property
    def has_small_gamma(self) -> bool:
        return is_small_gamma(self.relative_gamma)

    @property
    def out_of_fold(self) -> Outputs:
        assert self.outputs is not None, "only a complete trial has outputs"
        return self.outputs

    def summary(self, sign: int) -> dict[str, Any]:
        """Return the public form, as in ``--json`` and exports. ``sign`` is the scorer's."""
        return {
            "trial": self.number,
            **self.config,
            "cv_score": sign * self.cv_score,
            "fold_scores": [None if isnan(score) else sign * score for score in self.fold_scores],
            "diagnostics": self.diagnostics,
        }
