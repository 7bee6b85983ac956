"""A scikit-learn transformer of the user's, as a transform."""

import inspect
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError
from kernelsearch._transforms.contract import Rows


@dataclass(frozen=True, eq=False)
class OwnTransform:
    """``labels`` are the classes as the user gave them, or None in regression."""

    transformer: Any
    labels: NDArray[Any] | None

    def fit(self, rows: Rows) -> tuple["OwnStep"]:
        from sklearn.base import clone

        values = rows.target.values
        y = values if self.labels is None else self.labels[values]
        fitted = clone(self.transformer)
        features = _as_features(fitted.fit_transform(rows.X, y))
        return (OwnStep(fitted, features),)


@dataclass(eq=False)
class OwnStep:
    """A fitted transformer. It is no ``Part``: only a pickle could store it.

    ``training_features`` are what ``fit_transform`` gave. For a ``TargetEncoder`` they differ from
    what ``transform`` gives for the same rows, which would tell each row its own label.
    """

    transformer: Any
    training_features: Any

    def apply(self, X: Any) -> Any:
        return _as_features(self.transformer.transform(X))

    def __getstate__(self) -> dict[str, Any]:
        return {"transformer": self.transformer, "training_features": None}


def digest_of(transformer: Any) -> str:
    """Its text tells transformers apart, and unlike a pickle works for a lambda."""
    import joblib  # A deployed model imports this module, and should not need it.

    without_addresses = re.sub(r" at 0x\w+", "", repr(_changed_parameters(transformer)))
    return f"{type(transformer).__name__}{joblib.hash(without_addresses)}"


def _changed_parameters(value: Any) -> Any:
    """Leave out parameters at their defaults, of which a later scikit-learn may have more."""
    if isinstance(value, list | tuple):
        return [_changed_parameters(item) for item in value]
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return value
    defaults = {k: repr(p.default) for k, p in inspect.signature(type(value)).parameters.items()}
    given = sorted(value.get_params(deep=False).items())
    changed = {name: _changed_parameters(x) for name, x in given if repr(x) != defaults.get(name)}
    return type(value).__name__, changed


def _as_features(X: Any) -> Any:
    from scipy import sparse

    try:
        if sparse.issparse(X):
            return sparse.csr_array(X, dtype=np.float64)
        return np.asarray(X, np.float64)
    except (TypeError, ValueError) as error:
        raise KernelSearchError(
            f"preprocess has to give numbers, but it does not ({error}). "
            "Let it encode or drop the other columns."
        ) from error
