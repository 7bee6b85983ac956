"""A study's copy of its rows, and its folds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.schema import Schema
from kernelsearch._data.target import Classes, Numbers, Target
from kernelsearch._evaluation.folds import Fold
from kernelsearch._files import read_archive, reporting_damage, write_archive
from kernelsearch._record import format1, formats
from kernelsearch._record.header import REMEDY, Header

# Lists of folds, each under the prefix of its arrays' names.
FoldSets = dict[str, list[Fold]]

_ROW_FACTS = ("groups", "times", "given_folds", "row_numbers")


def write_data(path: Path, dataset: Dataset, folds: list[Fold]) -> None:
    """Raw rows are left out, since only a pickle could hold them."""
    target, X = dataset.target, dataset.X
    description = {
        "format": formats.DATA,
        "content": "study data",
        "schema": dataset.schema.to_dict(),
        "classes": target.classes if isinstance(target, Classes) else None,
        "target": target.name,
        "ignored": dataset.ignored,
        "unlabelled": dataset.unlabelled,
        "is_raw": dataset.is_raw,
        "target_is_guessed": dataset.target_is_guessed,
    }
    arrays = {"y": target.values, "weights": target.weights, **_as_arrays({"": folds})}
    arrays |= {name: getattr(dataset, name) for name in _ROW_FACTS}
    if not dataset.is_raw:
        is_sparse = issparse(X)
        arrays |= (
            {"data": X.data, "indices": X.indices, "indptr": X.indptr} if is_sparse else {"X": X}
        )
    write_archive(path, description, {name: a for name, a in arrays.items() if a is not None})


def read_data(path: Path, header: Header) -> tuple[Dataset, list[Fold]]:
    with reporting_damage(f"{str(path)!r} is damaged", REMEDY):
        description, arrays = read_archive(path, formats.DATA)
        if description["format"] == 1:
            description = format1.upgrade_data(description)
        schema, y, X = Schema.from_dict(description["schema"]), arrays["y"], arrays.get("X")
        if "indptr" in arrays:
            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            X = csr_array(parts, shape=(len(y), len(schema.columns)))
        name, classes, weights = (
            description["target"],
            description["classes"],
            arrays.get("weights"),
        )
        target: Target = Numbers(name, y, weights=weights)
        if classes is not None:
            target = Classes(name, y.astype(np.intp), tuple(classes), weights=weights)
        dataset = Dataset(
            header.dataset_name,
            schema,
            X,
            target,
            **{name: arrays.get(name) for name in _ROW_FACTS},
            ignored=description["ignored"],
            unlabelled=description["unlabelled"],
            is_raw=description["is_raw"],
            target_is_guessed=description["target_is_guessed"],
        )
        if not dataset.is_raw and dataset.fingerprint != header.fingerprint:
            raise ValueError("it is not the data that the study was run on")
        return dataset, _from_arrays(arrays)[""]


def write_folds(path: Path, sets: FoldSets) -> None:
    write_archive(path, {"format": formats.FOLDS, "content": "folds"}, _as_arrays(sets))


def read_folds(path: Path) -> FoldSets:
    with reporting_damage(f"{str(path)!r} is damaged", "Delete it, and run the same command."):
        return _from_arrays(read_archive(path, formats.FOLDS)[1])


def _as_arrays(sets: FoldSets) -> dict[str, Any]:
    return {
        f"{prefix}{part}_{index}": rows.astype(np.int32)
        for prefix, folds in sets.items()
        for index, fold in enumerate(folds)
        for part, rows in fold._asdict().items()
    }


def _from_arrays(arrays: Mapping[str, NDArray[Any]]) -> FoldSets:
    prefixes = [name.removesuffix("train_0") for name in arrays if name.endswith("train_0")]
    return {
        prefix: [
            Fold(*(arrays[f"{prefix}{part}_{index}"].astype(np.intp) for part in Fold._fields))
            for index in range(sum(name.startswith(f"{prefix}train_") for name in arrays))
        ]
        for prefix in prefixes
    }
