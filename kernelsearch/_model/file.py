"""The model file: arrays and JSON, so that loading it runs no code. See docs/formats.md."""

import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._data.schema import Schema
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.trial import Config
from kernelsearch._files import read_archive, reporting_damage, write_archive
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.program import Program, Step
from kernelsearch._model.calibration import Calibration
from kernelsearch._model.model import Classifier, Model, ModelParts
from kernelsearch._svm.machine import Machine

_MACHINE_ARRAYS = ("support_vectors", "n_support", "coefficients", "intercepts")
_INTEGER_ARRAYS = ("n_support", "numeric", "indicator_columns")


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a model file. No code from the file is run.

    Parameters
    ----------
    path : str or path-like
        A file from ``kernelsearch export --format model`` or ``KernelSearchCV.save_model``.

    Returns
    -------
    model : object
        It has ``predict``, ``predict_proba``, ``classes_`` and ``feature_names_in_``.
    """
    return Model(read_model(Path(path)))


def program_of(kernel: Kernel) -> Program:
    if kernel.program is None:
        raise KernelSearchError(
            f"The formula of {kernel.family.name!r} cannot be stored without its code. Write it "
            "with NumPy's arithmetic, exp, log, sqrt, tanh, abs, maximum and minimum alone."
        )
    return kernel.program


def write_model(path: Path, parts: ModelParts) -> None:
    machine = parts.classifier.machine
    header = {
        "content": "model",
        "schema": asdict(parts.schema),
        "target": parts.target,
        "labels": [_plain(label) for label in parts.labels.tolist()],
        "config": asdict(parts.config),
        "base": machine.kernel.family.base,
        "formula": program_of(machine.kernel).steps,
    }
    arrays = {name: getattr(machine, name) for name in _MACHINE_ARRAYS}
    write_archive(
        path, header, arrays | vars(parts.classifier.preprocessor) | vars(parts.calibration)
    )


def read_model(path: Path) -> ModelParts:
    with reporting_damage(
        f"{str(path)!r} is damaged, or is not a model file",
        "Make one with 'kernelsearch export STUDY --format model'.",
    ):
        header, stored = read_archive(path)
        if header["content"] != "model":
            raise ValueError(f"it holds {header['content']}")
        arrays: dict[str, NDArray[Any]] = {
            name: np.ascontiguousarray(array, np.intp if name in _INTEGER_ARRAYS else np.float64)
            for name, array in stored.items()
        }
        schema, labels = TypeAdapter(Schema).validate_python(header["schema"]), header["labels"]
        _check_arrays(arrays, len(schema.columns), len(labels))
        config = Config(**header["config"])
        steps = (Step(name, tuple(map(int, on)), float(x)) for name, on, x in header["formula"])
        kernel = Kernel(KernelFamily(config.kernel, header["base"], Program(tuple(steps)), ()))
        classifier = Classifier(
            Preprocessor(*(arrays[field.name] for field in fields(Preprocessor))),
            Machine(kernel, *(arrays[name] for name in _MACHINE_ARRAYS)),
        )
        return ModelParts(
            schema,
            str(header["target"]),
            np.array(labels, dtype=object if isinstance(labels[0], str) else None),
            config,
            classifier,
            Calibration(arrays["slopes"], arrays["offsets"]),
        )


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, str | int | float) else str(label)


def _check_arrays(arrays: dict[str, NDArray[Any]], n_columns: int, n_classes: int) -> None:
    """The compiled loops check no bounds, so the arrays have to fit each other."""
    n_numeric, n_indicators = len(arrays["numeric"]), len(arrays["indicator_columns"])
    n_vectors, n_pairs = len(arrays["support_vectors"]), n_classes * (n_classes - 1) // 2
    shapes = {
        **dict.fromkeys(("numeric", "fill", "center", "spread"), (n_numeric,)),
        **dict.fromkeys(("indicator_columns", "indicator_codes"), (n_indicators,)),
        **dict.fromkeys(("intercepts", "slopes", "offsets"), (n_pairs,)),
        "support_vectors": (n_vectors, n_numeric + n_indicators),
        "coefficients": (n_vectors, n_classes - 1),
        "n_support": (n_classes,),
    }
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"{name} has the shape {arrays[name].shape}, not {shape}")
        if name != "indicator_codes" and not np.isfinite(arrays[name]).all():
            raise ValueError(f"{name} is not finite")
    counts, columns = arrays["n_support"], np.r_[arrays["numeric"], arrays["indicator_columns"]]
    if n_classes < 2 or counts.min() < 0 or sum(counts.tolist()) != n_vectors:
        raise ValueError("its support vectors do not add up")
    if not 0 <= columns.min() <= columns.max() < n_columns:
        raise ValueError("it reads columns that it does not name")
