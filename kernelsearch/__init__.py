"""Find the best kernel machine for a table, score it honestly and deploy it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "2.0.0"
__all__ = [
    "KernelFamily",
    "KernelSVC",
    "KernelSVR",
    "KernelSearchCV",
    "KernelSearchRegressor",
    "__version__",
    "load_dataset",
    "load_model",
]

if TYPE_CHECKING:
    from kernelsearch._data.named import load_dataset
    from kernelsearch._estimators.search_classifier import KernelSearchCV
    from kernelsearch._estimators.search_regressor import KernelSearchRegressor
    from kernelsearch._estimators.svc import KernelSVC
    from kernelsearch._estimators.svr import KernelSVR
    from kernelsearch._kernels.family import KernelFamily
    from kernelsearch._record.model_file import load_model

# Loaded on first use, so that the command line's help imports nothing heavy.
_MODULES = {
    "KernelFamily": "_kernels.family",
    "KernelSVC": "_estimators.svc",
    "KernelSVR": "_estimators.svr",
    "KernelSearchCV": "_estimators.search_classifier",
    "KernelSearchRegressor": "_estimators.search_regressor",
    "load_dataset": "_data.named",
    "load_model": "_record.model_file",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
