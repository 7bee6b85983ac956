"""Format 1 of studies, their data, their journals and models. Nothing else knows its layout.

A plain SVC is still written in it, so that version 1.0 can load the model.
"""

import base64
import zlib
from math import nan
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema
from kernelsearch._data.target import Outputs
from kernelsearch._evaluation.trial import Trial
from kernelsearch._kernels.distances import COMPILED_BASES
from kernelsearch._learners.config import Config
from kernelsearch._learners.machines import VotingMachine
from kernelsearch._model.chain import Chain
from kernelsearch._model.coupling import Coupled
from kernelsearch._model.links import ClassLink
from kernelsearch._model.model import Member, Model, label_array, plain_labels
from kernelsearch._transforms.steps import Affine, Encode

Arrays = dict[str, NDArray[Any]]

_CONFIG_KEYS = ["kernel", "gamma", "degree", "C", "scaling"]
_MACHINE_ARRAYS = ("support_vectors", "n_support", "coefficients", "intercepts")
_INTEGER_ARRAYS = ("n_support", "numeric", "indicator_columns")


def upgrade_study(content: dict[str, Any]) -> dict[str, Any]:
    settings = content["settings"] | {"baselines": False}
    return content | {"settings": settings, "digests": {}, "warnings": []}


def upgrade_data(description: dict[str, Any]) -> dict[str, Any]:
    return description | {"is_raw": False, "target_is_guessed": False}


def read_trial(entry: dict[str, Any]) -> Trial:
    """A line holds its trial's outputs: labels, or for ``roc_auc`` decision values."""
    outputs, scores = None, tuple(entry["fold_scores"])
    if packed := entry["outputs"]:
        values = np.frombuffer(zlib.decompress(base64.b64decode(packed["data"])), packed["dtype"])
        is_decisions = values.dtype.kind == "f"
        outputs = (
            Outputs((values >= 0).astype(np.int16), values) if is_decisions else Outputs(values)
        )
    return Trial(
        entry["number"],
        Config(**entry["config"]),
        entry["state"],
        coordinates=entry["coordinates"],
        origin="sampler" if entry["steered"] else "opening",
        relative_gamma=entry["relative_gamma"],
        fold_scores=scores,
        cv_score=fmean(scores) if entry["state"] == "complete" else nan,
        diagnostics=entry["diagnostics"],
        seconds=entry["seconds"],
        error=entry["error"],
        outputs=outputs,
    )


def can_hold(model: Model) -> bool:
    if model.sole_machine is None or list(model.members[0].config) != _CONFIG_KEYS:
        return False
    chain, coupled = model.sole_machine
    is_affine = [type(step) for step in chain.steps] == [Encode, Affine]
    return is_affine and coupled.voting.machine.kernel.family.base in COMPILED_BASES


def model_contents(model: Model) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays of a model that this format ``can_hold``."""
    assert model.sole_machine is not None
    chain, coupled = model.sole_machine
    encode, affine = chain.steps
    assert isinstance(encode, Encode) and isinstance(affine, Affine)
    machine, n_numeric = coupled.voting.state(), len(encode.numeric)
    header = {
        "format": 1,
        "content": "model",
        "schema": model.schema.to_dict(),
        "target": model.target,
        "labels": plain_labels(model.labels),
        "config": dict(model.members[0].config),
        "base": machine["base"],
        "formula": machine["formula"],
        # Version 1.0 ignores these two.
        "metric": model.metric,
        "positive": model.positive,
    }
    arrays = {name: machine[name] for name in _MACHINE_ARRAYS} | encode.state()
    arrays |= {"center": affine.center[:n_numeric], "spread": affine.spread[:n_numeric]}
    return header, arrays | {"slopes": coupled.slopes, "offsets": coupled.offsets}


def read_model(header: dict[str, Any], stored: Arrays) -> Model:
    arrays: dict[str, Any] = {
        name: np.ascontiguousarray(array, np.intp if name in _INTEGER_ARRAYS else np.float64)
        for name, array in stored.items()
    }
    config, labels = Config(**header["config"]), header["labels"]
    n_indicators = len(arrays["indicator_columns"])
    affine = Affine(
        np.r_[arrays["center"], np.zeros(n_indicators)],
        np.r_[arrays["spread"], np.ones(n_indicators)],
    )
    formula = {"family": config["kernel"], "base": header["base"], "formula": header["formula"]}
    classes = {"classes": np.arange(len(labels)), "n_classes": len(labels)}
    voting = VotingMachine.from_state(arrays | formula | classes)
    coupled = Coupled(voting, arrays["slopes"], arrays["offsets"])
    return Model(
        Schema.from_dict(header["schema"]),
        str(header["target"]),
        label_array(labels),
        (Member(config, 1.0, Chain((Encode.from_state(arrays), affine), coupled)),),
        ClassLink(),
        metric=header.get("metric"),
        positive=header.get("positive", 1),
    )
