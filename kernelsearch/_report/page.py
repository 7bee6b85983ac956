"""A study's ``report.html``."""

from collections.abc import Mapping

from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.contract import Predictor
from kernelsearch._model.model import Model
from kernelsearch._record.header import Header
from kernelsearch._selection.verdict import Verdict


def trials_drawn(verdict: Verdict) -> list[Trial]:
    """Return the trials whose fits on all rows the report shows, beside the model."""
    return []


def render_report(
    name: str, header: Header, verdict: Verdict, model: Model | None, fits: Mapping[int, Predictor]
) -> str:
    """``fits`` are predictors of coded rows for ``trials_drawn``, by number, if there was time."""
    return ""
