"""What to expect on new data."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.bootstrap import Resampled, draw, left_out, resample, scores_under
from kernelsearch._selection.choice import Choice, Pool
from kernelsearch._selection.ranking import standard_error

Array = NDArray[np.float64]

LEVEL = 0.95
METHOD_TITLES = {
    "bbc_cv": "bootstrap bias-corrected cross-validation",
    "nested_cv": "nested cross-validation",
}
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
# Fewer resamples than this say too little about their tails.
_RESAMPLES_FOR_QUANTILES = 200
# An ensemble or a threshold is chosen again on so many resamples, which share so many scores.
_MOST_REPLAYS, _FEWEST_REPLAYS, _REPLAYED_SCORES = 24, 3, 15_000_000


@dataclass(frozen=True)
class Estimate:
    """A score with its interval at ``LEVEL``; ``method`` is a key of ``METHOD_TITLES``."""

    score: float
    low: float
    high: float
    method: str

    def signed(self, sign: int) -> "Estimate":
        """Return it with an error as a positive number, or such a one as a score again."""
        low, high = sorted((sign * self.low, sign * self.high))
        return Estimate(sign * self.score, low, high, self.method)


def held_out_choice(ranked: Sequence[Trial], scores: Resampled, select: str) -> Array:
    """Choose one trial on each resample, and return its score on the rows that were left out.

    This is BBC-CV (Tsamardinos et al., Machine Learning 107, 2018). It is unbiased if the trials
    were fixed in advance, as only the openings are. The sampler crowds the others around whatever
    scored well, luck included, so what they add is discounted.
    """
    held_out = _held_out_scores(ranked, scores, select)
    if openings := _openings(ranked):
        of_openings = _held_out_scores([ranked[i] for i in openings], scores.of(openings), select)
        gain = held_out.mean() - of_openings.mean()
        return held_out - max(gain, 0) * _share_of_luck(ranked, scores)
    return held_out


def replayed_optimism(
    task: Task, pool: Pool, choice: Choice, ranked: Sequence[Trial], scores: Resampled
) -> float:
    """Return how much an ensemble or a threshold owes to having seen the rows that score it.

    On each of a few resamples the choice is made anew. The rows left out then score both that
    choice and the real one, and only the real one has seen them.
    """
    openings = _openings(pool.trials) if len(pool.trials) > 1 else []
    size = (
        len(pool.trials)
        * (choice.outputs.scores if choice.outputs.scores is not None else task.rows).size
    )
    n_replays = int(np.clip(_REPLAYED_SCORES // size, _FEWEST_REPLAYS, _MOST_REPLAYS))
    replays = []
    for block in draw(task, n_replays):
        for counts in block.T[:, :, None]:
            seen = pool.resampled(counts)
            again = seen.choose().outputs
            of_openings = seen.choose(openings).outputs if openings else again
            outputs = [choice.outputs, again, of_openings]
            replays.append(scores_under(task, outputs, left_out(counts))[:, 0])
    if not (defined := [replay for replay in replays if np.isfinite(replay).all()]):
        return 0.0
    real, again, of_openings = np.mean(defined, axis=0)
    return float(
        max(real - again, 0) + max(again - of_openings, 0) * _share_of_luck(ranked, scores)
    )


def nested_estimate(outer: Task, outputs: Sequence[Outputs]) -> Estimate:
    """``outputs`` are those of each outer fold, from a search that did not see its rows."""
    joined = Outputs.join(outputs)
    samples = resample(outer, [joined]).in_bag[0]
    return with_interval(outer, outer.unbiased_score(joined), samples, "nested_cv")


def with_interval(task: Task, score: float, samples: Array, method: str) -> Estimate:
    """Give ``score`` the spread of ``samples``, in an interval that is possible and not empty."""
    deviations = samples - samples.mean()
    below, above = -_Z * deviations.std(), _Z * deviations.std()
    if len(samples) >= _RESAMPLES_FOR_QUANTILES:
        below, above = np.quantile(deviations, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    worst, best = task.scorer.bounds
    score = float(np.clip(score, worst, best))
    low, high = score + min(below, 0), score + max(above, 0)
    if np.isfinite(best - worst):
        # Resampling finds no doubt in rows that were all right, or all wrong.
        n = independent_rows(task) if np.ptp(samples) == 0 else len(np.unique(task.rows))
        ends = worst + (best - worst) * _wilson((score - worst) / (best - worst), n)
        is_share = task.scorer.is_percent
        if is_share or np.ptp(samples) == 0:
            low, high = min(low, ends[0]), max(high, ends[1])
    return Estimate(score, float(max(low, worst)), float(min(high, best)), method)


def independent_rows(task: Task) -> int:
    """Return how many pieces of evidence a score rests on, at the least."""
    n_units = int(task.units.max()) + 1
    if not task.scorer.balance:
        return n_units
    counts = np.unique(task.dataset.target.values[np.unique(task.rows)], return_counts=True)[1]
    return min(n_units, int(counts.min()) * len(counts))


def _wilson(share: float, n: int) -> Array:
    """Return Wilson's (1927) interval for a share of ``n``."""
    half_width = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    return (share + _Z**2 / (2 * n) + np.array([-half_width, half_width])) / (1 + _Z**2 / n)


def _openings(trials: Sequence[Trial]) -> list[int]:
    return [position for position, trial in enumerate(trials) if not trial.is_steered]


def _held_out_scores(ranked: Sequence[Trial], scores: Resampled, select: str) -> Array:
    preference = scores.in_bag
    if select == "smoothest":
        is_near = preference >= preference.max(axis=0) - standard_error(ranked[0])
        bends = np.array([[trial.bend or 0] for trial in ranked])
        preference = np.where(is_near, -bends, -np.inf)
    return _score_of_top(preference, scores.out_of_bag)


def _score_of_top(preference: Array, scores: Array) -> Array:
    # Ties are shared. Giving them to the higher rank would let the left-out rows decide.
    is_top = preference == preference.max(axis=0)
    return (scores * is_top).sum(axis=0) / is_top.sum(axis=0)


def _share_of_luck(ranked: Sequence[Trial], scores: Resampled) -> float:
    """Return the share of the best opening's lead over the average one that was luck."""
    if not (openings := _openings(ranked)):
        return 0.0
    means = scores.out_of_bag[openings].mean(axis=1)
    lead = means.max() - means.mean()
    real_lead = _score_of_top(*scores.of(openings)).mean() - means.mean()
    return 1 - float(np.clip(real_lead / lead, 0, 1)) if lead > 0 else 1.0
