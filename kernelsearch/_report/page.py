"""A study's ``report.html``: what a reader must decide first, and the inner workings last."""

from collections.abc import Mapping
from typing import Any

from kernelsearch._data.target import Classes
from kernelsearch._evaluation.smoothness import LOW_BEND
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA
from kernelsearch._learners.contract import Predictor
from kernelsearch._model.model import Model
from kernelsearch._record.header import Header
from kernelsearch._report import columns, confusion, residuals, tables, workings
from kernelsearch._report.boundary import boundaries_of, has_plane, rivals_of
from kernelsearch._report.curves import curve_pictures
from kernelsearch._report.drawing import house_style
from kernelsearch._report.gamma import gamma_pictures
from kernelsearch._report.html import render
from kernelsearch._report.marks import Marks
from kernelsearch._report.methods import methods, references
from kernelsearch._report.terms import DIAGNOSTICS, meaning_of, settings_in, terms_in
from kernelsearch._search.study import TOP_SHARE
from kernelsearch._selection import wording
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.verdict import Verdict


def trials_drawn(verdict: Verdict) -> list[Trial]:
    """Return the trials whose fits on all rows the report shows, beside the model."""
    return list(rivals_of(verdict).values())


@house_style()
def render_report(
    name: str, header: Header, verdict: Verdict, model: Model | None, fits: Mapping[int, Predictor]
) -> str:
    """``fits`` are predictors of coded rows for ``trials_drawn``, by number, if there was time."""
    dataset, paragraphs = verdict.task.dataset, methods(header, verdict)
    terms, members = terms_in(wording.all_sentences(verdict)), tables.member_table(verdict)
    member_terms = settings_in(trial.config for trial in verdict.members)
    leader_terms = settings_in(trial.config for trial in workings.leaders(verdict))
    return render(
        "report.html",
        study=name,
        settings=header.settings,
        verdict=verdict,
        dataset=dataset,
        scorer=verdict.task.scorer,
        is_precomputed=columns.is_precomputed(dataset),
        has_model=model is not None,
        level=LEVEL,
        small_gamma=SMALL_RELATIVE_GAMMA,
        low_bend=LOW_BEND,
        wording=wording,
        metric_meaning=meaning_of(verdict.task.scorer),
        terms=terms,
        columns=columns.columns_of(verdict),
        importance=columns.importance_picture(verdict),
        baselines=tables.baseline_table(verdict),
        **_mistakes(verdict),
        members=members,
        setting_terms=member_terms
        | {term: text for term, text in terms_in(members.columns).items() if term not in terms},
        leader_terms={t: text for t, text in leader_terms.items() if t not in member_terms},
        has_plane=has_plane(dataset),
        boundaries=boundaries_of(verdict, model, fits) if model else [],
        methods=paragraphs,
        references=references(paragraphs),
        **_trials(verdict, is_sweep=header.settings.kind == "sweep"),
    )


def _mistakes(verdict: Verdict) -> dict[str, Any]:
    target, truth = verdict.task.dataset.target, verdict.task.truth
    if not (isinstance(target, Classes) and isinstance(truth, Classes)):
        return {
            "errors": residuals.error_table(verdict),
            "residuals": residuals.residual_pictures(verdict),
        }
    return {
        "classes": confusion.class_tables(verdict, target),
        "confusion": confusion.confusion_picture(verdict, target),
        "curves": curve_pictures(verdict, truth),
    }


def _trials(verdict: Verdict, *, is_sweep: bool) -> dict[str, Any]:
    marks = Marks(verdict, is_grid=is_sweep)
    is_steered = any(trial.is_steered for trial in verdict.trials)
    has_gamma = any(trial.config.get("gamma") for trial in verdict.trials)
    return {
        "families": tables.family_table(verdict),
        "sweep": workings.sweep_table(verdict) if is_sweep and has_gamma else None,
        "small_gammas": tables.small_gamma_table(verdict),
        "gamma_pictures": gamma_pictures(marks),
        "leaderboard": workings.leaderboard(verdict),
        "diagnostics": DIAGNOSTICS,
        "front": workings.front_picture(marks),
        "history": workings.history_picture(marks),
        "landscape": workings.landscape_picture(marks),
        "shares": workings.setting_shares(verdict) if is_steered else {},
        "top_share": TOP_SHARE,
    }
