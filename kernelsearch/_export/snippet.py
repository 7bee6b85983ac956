"""Configs as a script in plain scikit-learn, with each kernel's formula written out."""

import ast
import builtins
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import get_scorer_names

from kernelsearch._data.named import NAMED_SETS
from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._export.quoting import Quotation
from kernelsearch._export.snippet_kernel import kernel_body
from kernelsearch._kernels.family import Kernel
from kernelsearch._learners.config import Config
from kernelsearch._learners.lookup import IMPLIED_LEARNER, LEARNERS
from kernelsearch._model.links import ClassLink
from kernelsearch._model.model import typed_labels
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._selection.choice import Choice
from kernelsearch._transforms.scaling import SCALINGS

_RECIPES = "kernelsearch._export.recipes"
# Where the names that a script uses are looked for, in turn. Those of the recipes are quoted.
_SOURCES = (
    *("scipy.sparse", "scipy.spatial.distance"),
    *("sklearn.base", "sklearn.compose", "sklearn.impute", "sklearn.preprocessing", "sklearn.svm"),
    *("sklearn.kernel_ridge", "sklearn.metrics", "sklearn.metrics.pairwise"),
    *("sklearn.model_selection", "sklearn.pipeline"),
    *(f"{_RECIPES}.transformers", f"{_RECIPES}.learners", f"{_RECIPES}.combining"),
)
_MODULES = {"np": "import numpy as np", "pkgutil": "import pkgutil"}
_METHODS = {"scores": "decision_function", "probabilities": "predict_proba"}


def configs_as_python(
    folder: StudyFolder, task: Task, trials: Sequence[Trial], choice: Choice | None = None
) -> str:
    """``task`` scored the ``trials``. With a ``choice``, they are the members of its model."""
    if task.dataset.is_raw:
        raise KernelSearchError(
            "The study has a preprocess step, whose code and rows it does not hold, so there can "
            "be no script. Export the configs with --format json."
        )
    environment = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    # Whatever the user wrote enters the script only as a literal.
    environment.filters["literal"] = ascii
    template = (files("kernelsearch._export") / "snippet.py.jinja").read_text(encoding="utf-8")
    script = _Script(folder, folder.read_header(), task, choice)
    body = environment.from_string(template).render(s=script, task=task, trials=trials)

    quotation = _quotation_for(body)
    title = '"""Cross-validates kernelsearch\'s configs in plain scikit-learn, and fits them."""'
    head = "\n".join([title, "", *quotation.imports])
    return "\n\n\n".join([head, *quotation.definitions, body.strip()]) + "\n"


def _quotation_for(body: str) -> Quotation:
    """Return the imports and definitions of all the names that ``body`` does not define."""
    nodes = list(ast.walk(ast.parse(body)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    defined |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    defined |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    quotation = Quotation()
    for name in sorted({name.id for name in names} - defined - set(dir(builtins))):
        if name in _MODULES:
            quotation.add_import(_MODULES[name])
        elif module := next((m for m in _SOURCES if hasattr(import_module(m), name)), None):
            quotation.add(module, name)
        else:
            raise _no_script(name)
    return quotation


def _stated(kind: type, attribute: str, what: str) -> str:
    """Return source code that ``kind`` states itself, as its parent's would be another model."""
    if attribute not in vars(kind):
        raise _no_script(what)
    return vars(kind)[attribute]


def _no_script(what: str) -> KernelSearchError:
    return KernelSearchError(
        f"There is no scikit-learn code for {what}, so there can be no script. "
        "Export the configs with --format json."
    )


@dataclass(frozen=True)
class _Script:
    """The pieces of source code that the template puts together."""

    folder: StudyFolder
    header: Header
    task: Task
    choice: Choice | None

    @property
    def data_file(self) -> str:
        return str(self.folder.data_file.absolute())

    @property
    def cell_folds_file(self) -> str | None:
        has_cells = self.header.settings.cell_size is not None
        return str(self.folder.folds_file("trials-folds").absolute()) if has_cells else None

    @property
    def is_sparse(self) -> bool:
        return issparse(self.task.dataset.X)

    @property
    def categorical(self) -> list[int]:
        columns = enumerate(self.task.dataset.schema.columns)
        return [j for j, column in columns if column.categories is not None]

    @property
    def labels(self) -> list[str] | None:
        target = self.task.dataset.target
        return list(target.classes) if isinstance(target, Classes) else None

    @property
    def named_classes(self) -> list[Any] | None:
        """A named set's ``y`` holds its own labels, as ``load_dataset`` gives them."""
        if self.labels is None or self.header.settings.dataset.lower() not in NAMED_SETS:
            return None
        return typed_labels(tuple(self.labels)).tolist()

    @property
    def fit_options(self) -> dict[str, str]:
        """What ``fit`` takes beside the rows: each keyword, and the script's name for its array."""
        dataset = self.task.dataset
        options = {} if dataset.target.weights is None else {"sample_weight": "weights"}
        if self.task.scorer.needs == "probabilities" and dataset.groups is not None:
            options["groups"] = "groups"
        elif self.task.scorer.needs == "probabilities" and self.task.has_blocks:
            options["times"] = "times"
        return options

    @property
    def is_scored_together(self) -> bool:
        task = self.task
        return task.is_pooled or (task.has_uneven_folds and task.has_distorted_folds)

    @property
    def suits_cross_val_score(self) -> bool:
        task, scorer = self.task, self.task.scorer
        is_special = scorer.is_two_class or scorer.needs == "probabilities"
        if scorer.sklearn_name not in get_scorer_names():
            return False
        return not (is_special or self.fit_options or task.is_pooled or task.has_uneven_folds)

    @property
    def metric(self) -> str:
        scorer, target = self.task.scorer, self.task.dataset.target
        if scorer.in_sklearn is None:
            raise _no_script(f"the metric {scorer.name} on these folds")
        return scorer.in_sklearn.format(
            toward_positive="" if getattr(target, "positive", 1) else "-",
            weights="" if target.weights is None else ", sample_weight=weights[rows]",
        )

    @property
    def method(self) -> str:
        return _METHODS.get(self.task.scorer.needs, "predict")

    @property
    def members(self) -> list[str]:
        """For each member of the choice, its share and its calibration."""
        assert self.choice is not None
        return [
            f"{share}" if not known else f"{share}, {float(known.slope)}, {known.offsets.tolist()}"
            for share, known in zip(self.choice.weights, self.choice.calibrations, strict=True)
        ]

    @property
    def preferences(self) -> list[float] | None:
        link = self.choice and self.choice.link
        return np.asarray(link.preferences).tolist() if isinstance(link, ClassLink) else None

    def kernel(self, config: Config) -> list[str]:
        kernel = Kernel(self.header.family(config.family), config["gamma"], config["degree"])
        return kernel_body(kernel, self.header.reference(config.family), is_sparse=self.is_sparse)

    def preparation(self, config: Config) -> str:
        scaling, what = type(SCALINGS[config["scaling"]]), f"the scaling {config['scaling']}"
        if self.is_sparse:
            return _stated(scaling, "sparse_in_sklearn", f"{what} of sparse rows")
        imputer = 'SimpleImputer(strategy="median", keep_empty_features=True)'
        return f"make_pipeline({imputer}, {_stated(scaling, 'in_sklearn', what)})"

    def learner(self, config: Config, kernel: str) -> str:
        name, C = config.get("learner", IMPLIED_LEARNER), config["C"]
        weight = getattr(self.task.training_target, "class_weight", None)
        weight = list(map(float, weight)) if isinstance(weight, tuple) else weight
        if name == "svc" and self._suits_svc:
            by_class = f"dict(zip(classes, {weight}))" if isinstance(weight, list) else repr(weight)
            return f"SVC(kernel={kernel}, C={C}, class_weight={by_class})"
        source = _stated(LEARNERS[name], "in_sklearn", f"the learner {name}")
        literals = {key: ascii(value) for key, value in config.items()}
        return source.format_map(literals | {"kernel": kernel, "class_weight": repr(weight)})

    def model(self, config: Config, learner: str) -> str:
        steps = ["prepare", learner]
        if (geometry := config.get("geometry", "plain")) != "plain":
            steps.insert(1, f"{geometry.title()}({'' if self.labels else 'is_regression=True'})")
        model = f"make_pipeline({', '.join(steps)})"
        if "sample_weight" in self.fit_options:
            model = f"WeightedPipeline({model}.steps)"
        return f"Calibrated({model})" if self.task.scorer.needs == "probabilities" else model

    @cached_property
    def _suits_svc(self) -> bool:
        """``SVC`` scores several classes otherwise, and needs rows that count in each class."""
        task, target = self.task, self.task.training_target
        assert isinstance(target, Classes)
        if self.choice or task.scorer.needs == "probabilities" or target.weights is not None:
            return False
        has_all = all(target.take(fold.train).shares.all() for fold in task.folds)
        return has_all and bool(target.class_costs().all())
