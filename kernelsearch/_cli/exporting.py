"""The work of ``export``: which trials are meant, and who writes them."""

from dataclasses import replace
from pathlib import Path

from kernelsearch._cli.output import deliver
from kernelsearch._console import note
from kernelsearch._engine.stored import choice_of, model_of, stored_data, stored_trials
from kernelsearch._errors import needing_extra
from kernelsearch._export.configs import (
    DEFAULT_TOP,
    configs_as_csv,
    configs_as_json,
    configs_as_toml,
)
from kernelsearch._export.predictions import out_of_fold_csv
from kernelsearch._export.snippet import configs_as_python
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.model_file import write_model
from kernelsearch._scorers.lookup import OWN_PREFIX
from kernelsearch._selection.ranking import require_ranked, shortlist


def configs_as(
    form: str, folder: StudyFolder, select: str | None, top: int | None, *, per_family: bool
) -> str:
    """JSON and CSV list the leaders by default. A study file and a script make the model again."""
    header = folder.read_header()
    settings = header.settings.model_copy(update={"select": select or header.settings.select})
    is_listing = form in ("json", "csv") and select != "ensemble"
    if top is None and not per_family and is_listing:
        top = DEFAULT_TOP
    is_own = settings.metric.startswith(OWN_PREFIX)  # Such a study has no task, but has trials.
    scored = None if is_own and form != "python" else stored_trials(folder)
    ranked = require_ranked(scored.trials if scored else folder.journal().read())
    trials, choice = shortlist(ranked, settings.select, per_family=per_family)[:top], None
    if top is None and not per_family:
        trials = trials[:1]
        if settings.select == "ensemble" or (settings.threshold and form == "python"):
            choice = choice_of(folder, select)[1]
            by_number = {trial.number: trial for trial in ranked}
            trials = [by_number[member.number] for member in choice.trials]

    if form == "json":
        return configs_as_json(folder.name, header, trials)
    if form == "csv":
        return configs_as_csv(header, trials)
    if form == "toml":
        return configs_as_toml(replace(header, settings=settings), trials)
    assert scored is not None
    if settings.cell_size:
        note("scikit-learn has no cells, so the script scores the configs and fits no model.")
        choice = None
    return configs_as_python(folder, scored.task, trials, choice)


def export_model(folder: StudyFolder, select: str | None, form: str, output: Path) -> None:
    if form == "model":
        write_model(output, model := model_of(folder, select))
    else:
        with needing_extra("onnx", "--format onnx"):
            from kernelsearch._export.onnx_file import write_onnx

            model = model_of(folder, select)
            n_agreeing, n_rows = write_onnx(output, model, stored_data(folder)[0].X)
        note(f"onnxruntime agrees with the model on {n_agreeing:,} of {n_rows:,} rows.")
    note(f"Wrote {output}: {model}")


def export_predictions(folder: StudyFolder, select: str | None, output: Path | None) -> None:
    deliver(out_of_fold_csv(*choice_of(folder, select)), output)
