"""The best configs as JSON, as a study file and as CSV."""

from collections.abc import Sequence
from typing import Any

import tomli_w

from kernelsearch._evaluation.trial import DIAGNOSTICS, Trial
from kernelsearch._export.spreadsheet import as_csv
from kernelsearch._files import as_json, write_text
from kernelsearch._record import formats
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._record.summary import summarise
from kernelsearch._selection.verdict import Verdict

DEFAULT_TOP = 5
# With a config, these decide its score.
_PROTOCOL = (
    *("dataset", "target", "drop", "categorical", "numeric", "groups", "header"),
    *("folds", "repeats", "seed", "metric", "class_weight", "solver"),
    *("sheet", "header_row", "transpose", "weights", "time", "fold_column"),
    *("positive", "cell_size", "threshold"),
)
# Those of a classic search, which a study file can give as plain keys.
_PLAIN_KEYS = {"kernel", "gamma", "degree", "C", "scaling"}


def write_results(folder: StudyFolder, verdict: Verdict) -> None:
    """Store the best configs and the summary in the study's folder."""
    files, header = folder.config_files, folder.read_header()
    write_text(files["json"], configs_as_json(folder.name, header, verdict.ranked[:DEFAULT_TOP]))
    write_text(files["toml"], configs_as_toml(header, verdict.members))
    write_text(folder.results_file, as_json(summarise(folder.name, verdict)))


def configs_as_json(study: str, header: Header, trials: Sequence[Trial]) -> str:
    configs = [trial.summary(header.sign) for trial in trials]
    return as_json({"format": formats.CONFIGS, "study": study, "configs": configs})


def configs_as_toml(header: Header, trials: Sequence[Trial]) -> str:
    """Return a study file that runs exactly these configs again."""
    settings = header.settings.stored()
    protocol = {key: settings[key] for key in _PROTOCOL}
    protocol["transpose"] = settings["transpose"] or None
    protocol["task"] = None if settings["task"] == "classification" else settings["task"]
    content = {"format": formats.CONFIGS} | _without_unset(protocol)
    configs = [
        _without_unset({**trial.config, "kernel": header.reference(trial.family)})
        for trial in trials
    ]
    if len(configs) > 1 and settings["select"] == "ensemble":
        content["select"] = "ensemble"
    if len(configs) > 1 or configs[0].keys() - _PLAIN_KEYS:
        return tomli_w.dumps(content | {"configs": configs})
    # Plain keys let a flag turn one value into a range.
    kernel = configs[0].pop("kernel")
    return tomli_w.dumps(content | {"trials": 1, "kernels": kernel} | configs[0])


def configs_as_csv(header: Header, trials: Sequence[Trial]) -> str:
    parameters = list(dict.fromkeys(name for trial in trials for name in trial.config))
    rows = (
        [
            trial.number,
            *map(trial.config.get, parameters),
            header.sign * trial.cv_score,
            trial.cv_std,
            *map(trial.diagnostics.get, DIAGNOSTICS),
        ]
        for trial in trials
    )
    return as_csv(["trial", *parameters, "cv_score", "cv_std", *DIAGNOSTICS], rows)


def _without_unset(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, [])}
