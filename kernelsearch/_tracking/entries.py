"""What a study and a trial are called in MLflow. The keys are permanent: see docs/mlflow.md."""

import html
import json
import re
import time
from collections.abc import Mapping
from math import isnan
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param
from mlflow.utils.mlflow_tags import MLFLOW_DATASET_CONTEXT, MLFLOW_RUN_NAME, MLFLOW_RUN_NOTE

from kernelsearch._evaluation.trial import Trial
from kernelsearch._record.header import Header

# The format of the runs and their keys.
FORMAT = 1
FORMAT_TAG = "kernelsearch.format"
STUDY_TAG = "kernelsearch.study"
TRIAL_TAG = "kernelsearch.trial"
STATE_TAG = "kernelsearch.state"
LABEL_TAG = "study"
SETTING_PREFIX = "settings."

# An underscore inside a word, as in a kernel's name, means nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]~|]|\b_|_\b")


def now() -> int:
    """Return the time as MLflow counts it, in milliseconds."""
    return time.time_ns() // 1_000_000


def plain_name(study: str) -> str:
    """Replace the characters that would not survive in a URI, a filter or a shell."""
    return re.sub(r"[^\w.-]", "-", study)


def study_label(name: str, header: Header) -> str:
    """Return a name for people to read. The start of the id tells namesakes apart."""
    return f"{plain_name(name)}-{header.id[:6]}"


def study_params(header: Header) -> list[Param]:
    """Return the settings that cannot change, as MLflow's parameters cannot."""
    settings = header.settings.stored()
    fixed = {key: settings[key] for key in header.settings.identity}
    return _params({"kind": header.settings.kind, "fingerprint": header.fingerprint, **fixed})


def study_tags(name: str, header: Header, results: dict[str, Any] | None) -> dict[str, str]:
    changeable = {
        SETTING_PREFIX + key: value
        for key, value in header.settings.stored().items()
        if key not in (*header.settings.identity, "study", "tracking")
    }
    tags = {MLFLOW_RUN_NAME: name, FORMAT_TAG: str(FORMAT), **_texts(changeable)}
    tags |= {f"versions.{library}": version for library, version in header.versions.items()}
    if results:
        warnings = [f"Warning: {text}" for text in results.get("warnings", [])]
        tags[MLFLOW_RUN_NOTE] = "\n\n".join(map(_as_markdown, [*results["verdict"], *warnings]))
    return tags


def study_metrics(results: dict[str, Any], timestamp: int) -> list[Metric]:
    """None of these is called ``cv_score``, so that only trials compete in a leaderboard."""
    estimate = results["estimate"]
    metrics = {
        "estimate": estimate["score"],
        "estimate_low": estimate["low"],
        "estimate_high": estimate["high"],
        "best_cv_score": results["best"]["cv_score"],
        "majority_score": results["majority"]["score"],
    }
    if results["test"]:
        metrics["test_score"] = results["test"]["score"]
    for baseline in results.get("baselines") or []:
        for figure in ("score", "difference"):
            metrics[f"baseline_{baseline['name']}_{figure}"] = baseline[figure]
        for end in ("low", "high"):
            metrics[f"baseline_{baseline['name']}_difference_{end}"] = baseline[end]
    for figure, value in (results.get("threshold") or {}).items():
        metrics[f"threshold_{figure}"] = value
    return _metrics(metrics, timestamp, step=sum(results["trials"].values()))


def study_input(header: Header) -> DatasetInput:
    source = json.dumps({"uri": header.settings.dataset})
    dataset = Dataset(header.dataset_name, header.fingerprint[:32], "local", source)
    return DatasetInput(dataset, [InputTag(MLFLOW_DATASET_CONTEXT, "training")])


def trial_name(trial: Trial) -> str:
    return f"#{trial.number} {trial.config}"


def trial_tags(trial: Trial) -> dict[str, str]:
    tags = {TRIAL_TAG: str(trial.number), STATE_TAG: trial.state}
    return tags | ({MLFLOW_RUN_NOTE: _as_markdown(trial.error)} if trial.error else {})


def trial_params(trial: Trial, header: Header) -> list[Param]:
    return _params({**trial.config, "metric": header.settings.metric})


def trial_metrics(trial: Trial, header: Header, timestamp: int) -> list[Metric]:
    """The config's numbers are metrics too, because MLflow compares parameters as text.

    A pruned trial has no ``cv_score``: the mean of a few easy folds could top the list.
    """
    values = {**trial.config, **trial.diagnostics}
    if trial.state == "complete":
        values |= {"cv_score": header.sign * trial.cv_score, "cv_std": trial.cv_std}
    return [
        *_metrics(values, timestamp, step=0),
        *(
            Metric("fold_score", header.sign * score, timestamp, fold)
            for fold, score in enumerate(trial.fold_scores)
            if not isnan(score)
        ),
    ]


def _metrics(values: Mapping[str, Any], timestamp: int, step: int) -> list[Metric]:
    """Return those of the values that are numbers."""
    return [
        Metric(key, float(value), timestamp, step)
        for key, value in values.items()
        if isinstance(value, int | float)
    ]


def _params(values: Mapping[str, Any]) -> list[Param]:
    return [Param(key, text) for key, text in _texts(values).items()]


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in values.items()
        if value not in (None, [])
    }


def _as_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", html.escape(text, quote=False))
