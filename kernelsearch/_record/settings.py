"""What a study can be told, and the checks on it. Each field is a study file's key and a flag."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from kernelsearch._errors import KernelSearchError, option, phrase, unknown_name
from kernelsearch._evaluation.trial import DEFAULT_IN_FLIGHT
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.lookup import find_family
from kernelsearch._learners.lookup import IMPLIED_LEARNER, LEARNERS
from kernelsearch._record.values import (
    ClassWeight,
    Count,
    Degree,
    Positive,
    Range,
    Several,
    Size,
    one_of,
)
from kernelsearch._scorers.lookup import OWN_PREFIX, find_scorer
from kernelsearch._selection.choice import SELECTIONS
from kernelsearch._selection.threshold import Threshold
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.scaling import DEFAULT_SCALINGS, SCALINGS

_BUILT_IN = tuple(family.name for family in FAMILIES)


def _kernel_reference(name: str) -> str:
    # A user's module is not imported here: opening a stored study runs none of their code.
    return name if ":" in name else find_family(name).name


def _in_fixed_order(names: tuple[str, ...]) -> tuple[str, ...]:
    """The order in which choices were typed should not make a new study."""
    known = (*_BUILT_IN, *SCALINGS, *GEOMETRIES, *LEARNERS)
    return (*(name for name in known if name in names), *sorted(set(names) - set(known)))


def _metric(name: Any) -> str:
    return name if str(name).startswith(OWN_PREFIX) else find_scorer(name).name


def _threshold(value: Any) -> str | None:
    return None if value is None else str(Threshold.parse(value))


KernelReference = Annotated[str, AfterValidator(_kernel_reference)]
Scaling = Annotated[str, BeforeValidator(one_of("scaling", SCALINGS))]
Geometry = Annotated[str, BeforeValidator(one_of("geometry", GEOMETRIES))]
LearnerName = Annotated[str, BeforeValidator(one_of("learner", LEARNERS))]
TaskName = Annotated[str, BeforeValidator(one_of("task", ("classification", "regression")))]
_NOT_EMPTY, _IN_FIXED_ORDER = Field(min_length=1), AfterValidator(_in_fixed_order)
Kernels = Annotated[Several[KernelReference], _NOT_EMPTY, _IN_FIXED_ORDER]
Scalings = Annotated[Several[Scaling], _NOT_EMPTY, _IN_FIXED_ORDER]
Geometries = Annotated[Several[Geometry], _NOT_EMPTY, _IN_FIXED_ORDER]
Learners = Annotated[Several[LearnerName], _NOT_EMPTY, _IN_FIXED_ORDER]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class FixedConfig(_Strict):
    """Further keys are a learner's own parameters, which are checked once the learner is known."""

    model_config = ConfigDict(extra="allow")

    learner: LearnerName | None = None
    kernel: KernelReference
    gamma: Positive | None = None
    degree: Degree | None = None
    C: Positive
    scaling: Scaling
    geometry: Geometry | None = None


class Settings(_Strict):
    """What searches and sweeps have in common.

    The defaults are those of a classic classification. The task and the preset replace those that
    the user did not set, and a study stores the outcome.
    """

    kind: ClassVar[str]
    # With the data, these decide every trial. The others may change when a study is resumed.
    identity: ClassVar[tuple[str, ...]] = (
        *("folds", "repeats", "seed", "metric", "class_weight", "solver"),
        *("kernels", "scaling", "gamma", "C", "degree"),
        *("preset", "geometry", "learners", "positive", "cell_size"),
    )

    dataset: str
    study: str | None = None
    target: str | None = None
    drop: Several[str] = ()
    categorical: Several[str] = ()
    numeric: Several[str] = ()
    groups: str | None = None
    header: bool | None = None
    sheet: str | None = None
    header_row: Count | None = None
    transpose: bool = False
    task: TaskName = "classification"
    weights: str | None = None
    time: str | None = None
    fold_column: str | None = None
    test: str | None = None

    preset: Annotated[str, BeforeValidator(one_of("preset", ("classic", "best")))] = "classic"
    learners: Learners = (IMPLIED_LEARNER,)
    kernels: Kernels = _BUILT_IN
    scaling: Scalings = DEFAULT_SCALINGS
    geometry: Geometries = ("plain",)
    cell_size: int | None = Field(None, ge=20)
    folds: int = Field(5, ge=2)
    repeats: int = Field(1, ge=1, le=100)
    seed: int = Field(0, ge=0, lt=2**32)
    metric: Annotated[str, BeforeValidator(_metric)] = "accuracy"
    positive: str | None = None
    class_weight: ClassWeight = None
    select: Annotated[str, BeforeValidator(one_of("selection", SELECTIONS))] = "best"
    threshold: Annotated[str | None, BeforeValidator(_threshold)] = None
    baselines: bool = False

    solver: Annotated[str, BeforeValidator(one_of("solver", ("fast", "sklearn")))] = "fast"
    timeout: Positive | None = None
    jobs: Count | None = None
    memory: Size | None = None
    tracking: bool = True
    experiment: str | None = None
    # Addresses can hold credentials, so they are not stored.
    scheduler: str | None = Field(None, exclude=True, repr=False)
    tracking_uri: str | None = Field(None, exclude=True, repr=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            problem = error.errors()[0]
        key, cause = problem["loc"][-1], problem.get("ctx", {}).get("error")
        if isinstance(cause, KernelSearchError):
            raise cause
        if problem["type"] == "extra_forbidden":
            raise unknown_name("setting", key, cls.model_fields)
        if problem["loc"] == ("dataset",) and problem["type"] == "missing":
            raise KernelSearchError("No data was given. Pass --dataset with a name or a file.")
        known = cls.model_fields | FixedConfig.model_fields
        name = next(part for part in reversed(problem["loc"]) if part in known)
        if problem["type"] == "missing":
            raise KernelSearchError(f"The config {problem['input']} needs a {name}.")
        shown = phrase(command=str(name), python=option(str(name)))
        reason = str(cause or problem["msg"]).replace("Input should", "it should")
        if cls.kind == "sweep" and ":" in str(problem["input"]):
            reason = "a sweep takes a list such as 0.01,0.1,1, not a range"
        raise KernelSearchError(f"Invalid {shown} {problem['input']!r}: {reason}.")

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """Return these settings, with ``defaults`` for what the user has not set."""
        unset = type(self).model_fields.keys() - self.model_fields_set
        values = {key: defaults[key] for key in defaults.keys() & unset}
        lists = {key: _in_fixed_order(x) for key, x in values.items() if isinstance(x, tuple)}
        return self.model_copy(update=values | lists)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class SearchSettings(Settings):
    """A range that is None is taken from the data. ``configs`` replace the search."""

    kind = "search"
    identity = (*Settings.identity, "prune", "in_flight", "configs")

    baselines: bool = True
    trials: Count = 100
    gamma: Range[Positive] | None = None
    C: Range[Positive] | None = None
    degree: Range[Degree] | None = None
    prune: bool = True
    in_flight: Count = DEFAULT_IN_FLIGHT
    nested: int | None = Field(None, ge=2)
    configs: tuple[FixedConfig, ...] = ()


class SweepSettings(Settings):
    """Every combination of the values is a trial."""

    kind = "sweep"

    scaling: Scalings = ("standard",)
    gamma: Annotated[Several[Positive], _NOT_EMPTY] = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0)
    C: Annotated[Several[Positive], _NOT_EMPTY] = (1.0,)
    degree: Annotated[Several[Degree], _NOT_EMPTY] = (3,)


AnySettings = SearchSettings | SweepSettings
KINDS: dict[str, type[AnySettings]] = {"search": SearchSettings, "sweep": SweepSettings}
