"""Configs as a script in plain scikit-learn, with each kernel's formula written out."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from kernelsearch._data.named import NAMED_SETS
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import Program
from kernelsearch._record.folder import StudyFolder

_BASES = {
    "dot": "X @ Z.T",
    "sqeuclidean": 'cdist(X, Z, "sqeuclidean")',
    "euclidean": 'cdist(X, Z, "euclidean")',
    "manhattan": 'cdist(X, Z, "cityblock")',
}
_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_SCALERS = {
    "standard": "StandardScaler()",
    "minmax": "MinMaxScaler()",
    "symmetric": "MinMaxScaler((-1, 1))",
    "none": "FunctionTransformer()",
}
_COLUMN_OPTIONS = ("target", "drop", "categorical", "groups")


def configs_as_python(
    folder: StudyFolder, task: Task, trials: Sequence[Trial], kernels: Sequence[Kernel]
) -> str:
    header, dataset = folder.read_header(), task.dataset
    settings, columns = header.settings, dataset.schema.columns
    is_as_shipped = settings.dataset.lower() in NAMED_SETS and not any(
        getattr(settings, option) for option in _COLUMN_OPTIONS
    )
    categorical = [j for j, column in enumerate(columns) if column.categories is not None]
    configs: list[dict[str, Any]] = [
        {
            "function": f"kernel_{rank}" if rank > 1 else "kernel",
            "model": f"model_{rank}" if rank > 1 else "model",
            "body": _body(kernel, header.reference(kernel.family.name)),
            "scaler": _SCALERS[trial.config.scaling],
            "C": trial.config.C,
            "cv_score": trial.cv_score,
        }
        for rank, (trial, kernel) in enumerate(zip(trials, kernels, strict=True), start=1)
    ]
    preprocessors = {config["scaler"].partition("(")[0] for config in configs}
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    # Whatever the user wrote enters the script only as a literal.
    environment.filters["literal"] = ascii
    template = (files("kernelsearch._export") / "snippet.py.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        configs=configs,
        own_families=any(kernel.program is None for kernel in kernels),
        uses_distances=any(kernel.family.base != "dot" for kernel in kernels),
        preprocessors=sorted(preprocessors | ({"OneHotEncoder"} if categorical else set())),
        named_set=is_as_shipped and dataset.name,
        data_file=str(folder.data_file.absolute()),
        labels=list(dataset.target.classes),
        columns=[column.name for column in columns],
        categorical=categorical,
        splitter="StratifiedKFold" if dataset.groups is None else "StratifiedGroupKFold",
        n_folds=settings.folds,
        seeds=list(range(settings.seed, settings.seed + settings.repeats)),
        class_weight=settings.class_weight,
        scoring=task.metric.sklearn_name,
    )


def _body(kernel: Kernel, reference: str) -> list[str]:
    family = kernel.family
    parameters = {name: getattr(kernel, name) for name in family.parameters}
    name = "dot" if family.base == "dot" else "distance"
    lines = [f"# {family.name!a}, {parameters}", f"{name} = {_BASES[family.base]}"]
    if kernel.program is None:
        call = f"pkgutil.resolve_name({reference!a}).formula({name}, **{parameters})"
        return [*lines, f"return {call}"]
    return [*lines, *_statements(kernel.program, name)]


def _statements(program: Program, variable: str) -> list[str]:
    """Return one expression, after a statement for each result that is used more than once."""
    uses = Counter(operand for step in program.steps for operand in step.operands)
    lines, plain, bracketed = [], [variable], [variable]
    for index, (operation, operands, value) in enumerate(program.steps[1:], start=1):
        if operation == "constant":
            text = repr(value).replace("inf", "np.inf")
        elif operation in _OPERATORS:
            text = f" {_OPERATORS[operation]} ".join(bracketed[operand] for operand in operands)
        else:
            text = f"np.{operation}({', '.join(plain[operand] for operand in operands)})"
        if uses[index] > 1:
            lines.append(f"term_{index} = {text}")
            text, operation = f"term_{index}", "name"
        plain.append(text)
        bracketed.append(f"({text})" if operation in _OPERATORS else text)
    return [*lines, f"return {plain[-1]}"]
