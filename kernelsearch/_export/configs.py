"""The best configs as JSON, as a study file and as CSV."""

from collections.abc import Sequence
from typing import Any

import tomli_w

from kernelsearch._evaluation.trial import DIAGNOSTICS, Trial
from kernelsearch._export.spreadsheet import as_csv
from kernelsearch._files import FORMAT, as_json, write_text
from kernelsearch._record.folder import Header, StudyFolder
from kernelsearch._record.results import summarise
from kernelsearch._selection.verdict import Verdict

DEFAULT_TOP = 5
# With a config, these decide its score.
_PROTOCOL = (
    *("dataset", "target", "drop", "categorical", "numeric", "groups", "header"),
    *("folds", "repeats", "seed", "metric", "class_weight", "solver"),
)


def write_results(folder: StudyFolder, verdict: Verdict) -> None:
    """Store the best configs and the summary in the study's folder."""
    files = folder.config_files
    write_text(files["json"], configs_as_json(folder.name, verdict.ranked[:DEFAULT_TOP]))
    write_text(files["toml"], configs_as_toml(folder.read_header(), [verdict.chosen]))
    write_text(folder.results_file, as_json(summarise(folder.name, verdict)))


def configs_as_json(study: str, trials: Sequence[Trial]) -> str:
    return as_json({"format": FORMAT, "study": study, "configs": [t.summary() for t in trials]})


def configs_as_toml(header: Header, trials: Sequence[Trial]) -> str:
    """Return a study file that runs exactly these configs again."""
    settings = header.settings.stored()
    content = {"format": FORMAT} | _without_unset({key: settings[key] for key in _PROTOCOL})
    configs = [
        _without_unset(vars(trial.config) | {"kernel": header.reference(trial.config.kernel)})
        for trial in trials
    ]
    if len(configs) > 1:
        return tomli_w.dumps(content | {"configs": configs})
    # Plain keys let a flag turn one value into a range.
    kernel = configs[0].pop("kernel")
    return tomli_w.dumps(content | {"trials": 1, "kernels": kernel} | configs[0])


def configs_as_csv(trials: Sequence[Trial]) -> str:
    rows = [
        {"trial": trial.number, **vars(trial.config)}
        | {"cv_score": trial.cv_score, "cv_std": trial.cv_std}
        | {key: trial.diagnostics[key] for key in DIAGNOSTICS}
        for trial in trials
    ]
    return as_csv(list(rows[0]), (list(row.values()) for row in rows))


def _without_unset(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, [])}
