"""The model file: arrays and JSON, so that loading it runs no code."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from kernelsearch._data.schema import Schema
from kernelsearch._errors import KernelSearchError
from kernelsearch._files import MAX_ARCHIVE_BYTES, read_archive, reporting_damage, write_archive
from kernelsearch._learners.config import Config
from kernelsearch._learners.machines import PREDICTORS
from kernelsearch._model.calibration import Calibrated, Calibration
from kernelsearch._model.cells import Cells, Partition
from kernelsearch._model.chain import Chain
from kernelsearch._model.coupling import Coupled
from kernelsearch._model.deployed import DeployedClassifier, DeployedModel, DeployedRegressor
from kernelsearch._model.links import ClassLink, ValueLink
from kernelsearch._model.model import Member, Model, label_array, plain_labels
from kernelsearch._parts import Part
from kernelsearch._record import format1, formats
from kernelsearch._transforms.own import OwnStep
from kernelsearch._transforms.precomputed import Pad
from kernelsearch._transforms.steps import STEPS

Arrays = dict[str, NDArray[Any]]

_JOINTS = (Chain, Calibrated, Calibration, Coupled, Cells, Partition, ClassLink, ValueLink)
_PARTS: dict[str, type[Part]] = {part.kind: part for part in (*STEPS, *PREDICTORS, *_JOINTS)}
_UNSTORABLE = {OwnStep: "your preprocess step", Pad: "a precomputed kernel"}


def load_model(path: str | os.PathLike[str]) -> DeployedModel:
    """Load a model file. No code from the file is run.

    Parameters
    ----------
    path : str or path-like
        A file from ``kernelsearch export --format model``, or from a search's ``save_model``.

    Returns
    -------
    model : object
        It has ``predict`` and ``feature_names_in_``. A classifier also has ``predict_proba`` and
        ``classes_``, and a regressor ``predict_interval``.
    """
    model = read_model(Path(path))
    return DeployedRegressor(model) if model.labels is None else DeployedClassifier(model)


def write_model(path: Path, model: Model) -> None:
    header, arrays = format1.model_contents(model) if format1.can_hold(model) else _contents(model)
    if sum(array.nbytes for array in arrays.values()) > MAX_ARCHIVE_BYTES:
        raise KernelSearchError(f"The model is over the limit of {MAX_ARCHIVE_BYTES >> 30} GiB.")
    write_archive(path, header, arrays)


def read_model(path: Path) -> Model:
    with reporting_damage(
        f"{str(path)!r} is damaged, or is not a model file",
        "Make one with 'kernelsearch export STUDY --format model'.",
    ):
        header, arrays = read_archive(path, formats.MODEL)
        if header["content"] != "model":
            raise ValueError(f"it holds {header['content']}")
        for name, array in arrays.items():
            # NaN is the code of a gap among categories.
            if not (name.endswith("indicator_codes") or np.isfinite(array).all()):
                raise ValueError(f"{name} is not finite")
        model = (format1.read_model if header["format"] == 1 else _model)(header, arrays)
        # Arrays that do not fit each other fail on no rows, which visit every cell, or on one.
        for n_rows in (0, 1):
            model.outputs(np.zeros((n_rows, len(model.schema.columns))))
        return model


def _contents(model: Model) -> tuple[dict[str, Any], Arrays]:
    packer = _Packer()
    header = {
        "format": formats.MODEL,
        "content": "model",
        "schema": model.schema.to_dict(),
        "target": model.target,
        "labels": plain_labels(model.labels),
        "metric": model.metric,
        "positive": model.positive,
        "threshold": model.threshold,
        "link": packer.pack(model.link),
        "members": [
            {"config": dict(config), "weight": weight, "predictor": packer.pack(predictor)}
            for config, weight, predictor in model.members
        ],
    }
    return header, packer.arrays


def _model(header: dict[str, Any], arrays: Arrays) -> Model:
    members = tuple(
        Member(Config(**m["config"]), float(m["weight"]), _unpack(m["predictor"], arrays))
        for m in header["members"]
    )
    return Model(
        Schema.from_dict(header["schema"]),
        str(header["target"]),
        label_array(header["labels"]),
        members,
        _unpack(header["link"], arrays),
        metric=header["metric"],
        positive=header["positive"],
        threshold=header["threshold"],
    )


class _Packer:
    """Turns parts into JSON that names ``arrays``. One that several parts share is kept once."""

    def __init__(self) -> None:
        self.arrays: Arrays = {}
        self._names: dict[int, str] = {}

    def pack(self, value: Any, name: str = "") -> Any:
        if isinstance(value, Part):
            state = {key: self.pack(item, key) for key, item in value.state().items()}
            return {"kind": value.kind, "state": state}
        if isinstance(value, np.ndarray):
            key = self._names.setdefault(id(value), f"{len(self.arrays)}_{name}")
            self.arrays[key] = value
            return {"array": key}
        if issparse(value):
            parts = [self.pack(part, name) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": parts, "shape": [int(size) for size in value.shape]}
        if isinstance(value, tuple | list):
            return [self.pack(item, name) for item in value]
        if value is None or isinstance(value, str | int | float):
            return value
        raise KernelSearchError(
            f"The model holds {_UNSTORABLE.get(type(value), f'a {type(value).__name__}')}, so it "
            "cannot be saved without pickle. Pickle the fitted search instead."
        )


def _unpack(packed: Any, arrays: Arrays) -> Any:
    if isinstance(packed, list):
        return tuple(_unpack(item, arrays) for item in packed)
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return arrays[packed["array"]]
    if "sparse" in packed:
        matrix = csr_array(_unpack(packed["sparse"], arrays), shape=tuple(packed["shape"]))
        matrix.check_format(full_check=True)
        return matrix
    state = {key: _unpack(item, arrays) for key, item in packed["state"].items()}
    return _PARTS[packed["kind"]].from_state(state)
