"""What a study can be told. Each field is a key of a study file, and most are flags too."""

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

from kernelsearch._data.preprocessing import DEFAULT_SCALINGS, SCALINGS
from kernelsearch._errors import KernelSearchError, unknown_name
from kernelsearch._evaluation.metrics import find_metric
from kernelsearch._evaluation.trial import DEFAULT_IN_FLIGHT
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.lookup import find_family
from kernelsearch._record.values import Count, Degree, Positive, Range, Several, Size, one_of

_BUILT_IN = tuple(family.name for family in FAMILIES)


def _kernel_reference(name: str) -> str:
    # A user's module is not imported here: opening a stored study runs none of their code.
    return name if ":" in name else find_family(name).name


def _in_fixed_order(names: tuple[str, ...]) -> tuple[str, ...]:
    """The order in which choices were typed should not make a new study."""
    known = _BUILT_IN + SCALINGS
    return (*(name for name in known if name in names), *sorted(set(names) - set(known)))


def _class_weight(value: Any) -> str | None:
    name = one_of("class weight", ("balanced", "none"))(value)
    return None if name == "none" else name


KernelReference = Annotated[str, AfterValidator(_kernel_reference)]
Scaling = Annotated[str, BeforeValidator(one_of("scaling", SCALINGS))]
_NOT_EMPTY = Field(min_length=1)
Kernels = Annotated[Several[KernelReference], _NOT_EMPTY, AfterValidator(_in_fixed_order)]
Scalings = Annotated[Several[Scaling], _NOT_EMPTY, AfterValidator(_in_fixed_order)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class FixedConfig(_Strict):
    kernel: KernelReference
    gamma: Positive | None = None
    degree: Degree | None = None
    C: Positive
    scaling: Scaling


class Settings(_Strict):
    """What searches and sweeps have in common."""

    kind: ClassVar[str]
    # With the data, these decide every trial. The others may change when a study is resumed.
    identity: ClassVar[tuple[str, ...]] = (
        *("folds", "repeats", "seed", "metric", "class_weight", "solver"),
        *("kernels", "scaling", "gamma", "C", "degree"),
    )

    dataset: str
    study: str | None = None
    target: str | None = None
    drop: Several[str] = ()
    categorical: Several[str] = ()
    numeric: Several[str] = ()
    groups: str | None = None
    header: bool | None = None
    test: str | None = None

    kernels: Kernels = _BUILT_IN
    scaling: Scalings = DEFAULT_SCALINGS
    folds: int = Field(5, ge=2)
    repeats: int = Field(1, ge=1, le=100)
    seed: int = Field(0, ge=0, lt=2**31)
    metric: Annotated[str, BeforeValidator(lambda name: find_metric(name).name)] = "accuracy"
    class_weight: Annotated[str | None, BeforeValidator(_class_weight)] = None
    select: Annotated[str, BeforeValidator(one_of("selection", ("best", "smoothest")))] = "best"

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
            owner = FixedConfig if len(problem["loc"]) > 1 else cls
            raise unknown_name("setting", key, owner.model_fields)
        if problem["loc"] == ("dataset",) and problem["type"] == "missing":
            raise KernelSearchError("No data was given. Pass --dataset with a name or a file.")
        name = next(part for part in reversed(problem["loc"]) if isinstance(part, str))
        if problem["type"] == "missing":
            raise KernelSearchError(f"The config {problem['input']} needs a {name}.")
        reason = str(cause or problem["msg"]).replace("Input should", "it should")
        if cls.kind == "sweep" and ":" in str(problem["input"]):
            reason = "a sweep takes a list such as 0.01,0.1,1, not a range"
        raise KernelSearchError(f"Invalid {name} {problem['input']!r}: {reason}.")

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class SearchSettings(Settings):
    """A range that is None is taken from the data. ``configs`` replace the search."""

    kind = "search"
    identity = (*Settings.identity, "prune", "in_flight", "configs")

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
