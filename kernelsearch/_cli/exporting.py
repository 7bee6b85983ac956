"""The work of ``export``: which trials are meant, and who writes them."""

from dataclasses import replace
from pathlib import Path

from kernelsearch._cli.output import deliver
from kernelsearch._console import note
from kernelsearch._data.cells import examples
from kernelsearch._engine.stored import choice_of, model_of, stored_data, stored_trials
from kernelsearch._errors import needing_extra, warn
from kernelsearch._evaluation.trial import Trial
from kernelsearch._export.configs import (
    DEFAULT_TOP,
    configs_as_csv,
    configs_as_json,
    configs_as_toml,
)
from kernelsearch._export.predictions import out_of_fold_csv
from kernelsearch._export.snippet import configs_as_python
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._record.model_file import write_model
from kernelsearch._scorers.lookup import OWN_PREFIX
from kernelsearch._selection.ranking import require_ranked, shortlist


def configs_as(
    form: str, folder: StudyFolder, select: str | None, top: int | None, *, per_family: bool
) -> str:
    """JSON and CSV list the leaders by default. A study file and a script make the model again."""
    header = folder.read_header()
    settings = header.settings.model_copy(update={"select": select or header.settings.select})
    if form in ("json", "csv") and select != "ensemble" and not per_family:
        top = top or DEFAULT_TOP
    ranked, choice = _ranked(folder), None
    trials = shortlist(ranked, settings.select, per_family=per_family)
    if top or per_family:
        trials = trials[:top]
    elif settings.select == "ensemble" or (settings.threshold and form == "python"):
        choice = choice_of(folder, select)[1]
        # With cells, the choice holds the members' later scores, on all rows.
        by_number = {trial.number: trial for trial in ranked}
        trials = [by_number[member.number] for member in choice.trials]
    else:
        trials = trials[:1]

    if form == "json":
        return configs_as_json(folder.name, header, trials)
    if form == "csv":
        return configs_as_csv(header, trials)
    if form == "toml":
        if objects := _python_objects(header, trials):
            warn(f"A study file cannot hold the study's {examples(objects)}, which Python gave it.")
        return configs_as_toml(replace(header, settings=settings), trials)
    if settings.cell_size:
        note("scikit-learn has no cells, so the script scores the configs and fits no model.")
        choice = None
    return configs_as_python(folder, stored_trials(folder).task, trials, choice)


def export_model(folder: StudyFolder, select: str | None, form: str, output: Path) -> None:
    if form == "model":
        model = model_of(folder, select)
        write_model(output, model)
    else:
        with needing_extra("onnx", "--format onnx"):
            from kernelsearch._export.onnx_file import write_onnx

            model = model_of(folder, select)
            n_agreeing, n_rows = write_onnx(output, model, stored_data(folder)[0].X)
        note(f"onnxruntime agrees with the model on {n_agreeing:,} of {n_rows:,} rows.")
    note(f"Wrote {output}: {model}")


def export_predictions(folder: StudyFolder, select: str | None, output: Path | None) -> None:
    deliver(out_of_fold_csv(*choice_of(folder, select)), output)


def _ranked(folder: StudyFolder) -> list[Trial]:
    """A study with the user's own scorer cannot be scored again, but its journal has the scores."""
    is_own = folder.read_header().settings.metric.startswith(OWN_PREFIX)
    return require_ranked(folder.journal().read() if is_own else stored_trials(folder).trials)


def _python_objects(header: Header, trials: list[Trial]) -> list[str]:
    kernels = {trial.family for trial in trials if header.reference(trial.family).startswith(":")}
    scoring = ["scoring"] if header.settings.metric.startswith(OWN_PREFIX) else []
    return [*header.digests, *sorted(kernels), *scoring]
