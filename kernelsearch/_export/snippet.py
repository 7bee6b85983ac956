"""Configs as a script in plain scikit-learn, with each kernel's formula written out."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from scipy.sparse import issparse

from kernelsearch._data.named import NAMED_SETS
from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._export.quoting import Quotation
from kernelsearch._export.snippet_kernel import kernel_body
from kernelsearch._kernels.family import Kernel
from kernelsearch._learners.config import Config
from kernelsearch._learners.lookup import IMPLIED_LEARNER
from kernelsearch._model.links import ClassLink
from kernelsearch._model.model import typed_labels
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._selection.choice import Choice
from kernelsearch._transforms.scaling import SCALINGS

_RECIPES = "kernelsearch._export.recipes"
# The names that a script may use, by where they come from. Those of the recipes are quoted.
_SOURCES = {
    "scipy.sparse": "csr_array",
    "scipy.spatial.distance": "cdist",
    "sklearn.base": "clone",
    "sklearn.compose": "make_column_transformer",
    "sklearn.impute": "SimpleImputer",
    "sklearn.kernel_ridge": "KernelRidge",
    "sklearn.metrics": "accuracy_score average_precision_score balanced_accuracy_score f1_score "
    "log_loss matthews_corrcoef mean_absolute_error r2_score roc_auc_score root_mean_squared_error",
    "sklearn.metrics.pairwise": "additive_chi2_kernel euclidean_distances manhattan_distances",
    "sklearn.model_selection": "cross_val_score",
    "sklearn.pipeline": "make_pipeline",
    "sklearn.preprocessing": "FunctionTransformer MaxAbsScaler MinMaxScaler OneHotEncoder "
    "StandardScaler",
    "sklearn.svm": "SVC SVR",
    f"{_RECIPES}.transformers": "RankScaler Weighted Whitened WeightedPipeline",
    f"{_RECIPES}.learners": "tanimoto KernelClassifier KernelRegressor",
    f"{_RECIPES}.combining": "Calibrated Committee Average",
}
_MODULES = {"np": "import numpy as np", "pkgutil": "import pkgutil"}
_SPARSE_SCALERS = {"standard": "StandardScaler(with_mean=False)", "none": "FunctionTransformer()"}
# Each metric of ``truth`` and ``answers``, up to its last argument.
_METRICS = {
    "accuracy": "accuracy_score(truth, answers",
    "balanced_accuracy": "balanced_accuracy_score(truth, answers",
    "f1_macro": 'f1_score(truth, answers, average="macro"',
    "mcc": "matthews_corrcoef(truth, answers",
    "f1": "f1_score(truth == positive, answers == positive",
    "roc_auc": "roc_auc_score(truth, answers",
    "average_precision": "average_precision_score(truth == positive, {toward_positive}answers",
    "log_loss": "log_loss(truth, answers, labels=classes",
    "r2": "r2_score(truth, answers",
    "rmse": "root_mean_squared_error(truth, answers",
    "mae": "mean_absolute_error(truth, answers",
}
_ONE_AGAINST_REST = (
    "roc_auc_score(truth[:, None] == np.unique(truth), answers[:, np.isin(classes, truth)]"
)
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

    quotation = Quotation()
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    for name in used & _MODULES.keys():
        quotation.add_import(_MODULES[name])
    for module, names in _SOURCES.items():
        for name in filter(used.__contains__, names.split()):
            quotation.add(module, name)
    title = '"""Cross-validates kernelsearch\'s configs in plain scikit-learn, and fits them."""'
    head = "\n".join([title, "", *quotation.imports])
    return "\n\n\n".join([head, *quotation.definitions, body.strip()]) + "\n"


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
        return not (is_special or self.fit_options or task.is_pooled or task.has_uneven_folds)

    @property
    def metric(self) -> str:
        scorer, target = self.task.scorer, self.task.dataset.target
        call = _ONE_AGAINST_REST if scorer.sklearn_name == "roc_auc_ovr" else _METRICS[scorer.name]
        call = call.format(toward_positive="" if getattr(target, "positive", 1) else "-")
        return call + (")" if target.weights is None else ", sample_weight=weights[rows])")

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
        if self.is_sparse:
            return _SPARSE_SCALERS.get(config["scaling"], "MaxAbsScaler()")
        imputer = 'SimpleImputer(strategy="median", keep_empty_features=True)'
        return f"make_pipeline({imputer}, {SCALINGS[config['scaling']].in_sklearn})"

    def learner(self, config: Config, kernel: str) -> str:
        name, C = config.get("learner", IMPLIED_LEARNER), config["C"]
        if name == "ridge":
            return f'KernelRegressor({kernel}, KernelRidge(kernel="precomputed", alpha=1 / {C}))'
        if name == "svr":
            machine = f'SVR(kernel="precomputed", C={C}, epsilon={config["epsilon"]})'
            return f"KernelRegressor({kernel}, {machine})"
        weight = getattr(self.task.training_target, "class_weight", None)
        weight = list(map(float, weight)) if isinstance(weight, tuple) else weight
        if name == "svc" and self._suits_svc:
            by_class = f"dict(zip(classes, {weight}))" if isinstance(weight, list) else repr(weight)
            return f"SVC(kernel={kernel}, C={C}, class_weight={by_class})"
        return f"KernelClassifier({kernel}, {C}, classes, {weight!r}, squared={name == 'svc_l2'})"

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
