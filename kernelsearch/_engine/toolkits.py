"""From settings to the toolkit of a search, the configurations that it lists, and the baselines."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from kernelsearch._errors import KernelSearchError, option, unknown_name, warn
from kernelsearch._evaluation.toolkit import Toolkit
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._learners.baselines import BASELINE_TITLES, Baseline
from kernelsearch._learners.config import Config
from kernelsearch._learners.lookup import IMPLIED_LEARNER, LEARNERS
from kernelsearch._record.settings import AnySettings, FixedConfig, SearchSettings, SweepSettings
from kernelsearch._transforms.contract import Stage, Transform
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.precomputed import Precomputed
from kernelsearch._transforms.scaling import SCALINGS

# Kernel families, by what the settings call them.
Families = Mapping[str, KernelFamily]


def kernel_references(settings: AnySettings) -> list[str]:
    configs = settings.configs if isinstance(settings, SearchSettings) else ()
    return list(dict.fromkeys(config.kernel for config in configs)) or list(settings.kernels)


def listed_configs(settings: AnySettings, families: Families) -> list[Config] | None:
    """Return the trials of a sweep or of a list of configs, or None if a sampler chooses them."""
    if isinstance(settings, SearchSettings):
        return [_config(given, families, settings) for given in settings.configs] or None
    geometries = [None] if settings.geometry == ("plain",) else settings.geometry
    values = {
        "gamma": settings.gamma,
        "kernel": settings.kernels,
        "degree": settings.degree,
        "C": settings.C,
        "scaling": settings.scaling,
        "geometry": geometries,
        "learner": settings.learners,
    }
    points = (dict(zip(values, point, strict=True)) for point in product(*values.values()))
    given = map(FixedConfig.model_validate, points)
    return list(dict.fromkeys(_config(one, families, settings) for one in given))


def toolkit_for(
    settings: AnySettings,
    families: Sequence[KernelFamily],
    configs: Sequence[Config] | None,
    first: Transform | None = None,
) -> Toolkit:
    """Return all that the settings ask for, or just what ``configs`` need.

    ``first`` is a step of the user's own, which comes before the scaling.
    """
    scalings, geometries, learners = settings.scaling, settings.geometry, settings.learners
    ranges: dict[str, Any] = {}
    if configs:
        scalings = tuple(dict.fromkeys(config["scaling"] for config in configs))
        geometries = tuple(dict.fromkeys(["plain", *(c.get("geometry", "plain") for c in configs)]))
        learners = tuple(
            dict.fromkeys(config.get("learner", IMPLIED_LEARNER) for config in configs)
        )
    elif isinstance(settings, SearchSettings):
        ranges = {"gamma": settings.gamma, "C": settings.C, "degree": settings.degree}
        used = {"C"}.union(*(family.parameters for family in families))
        if unused := [name for name, given in ranges.items() if given and name not in used]:
            warn(f"None of these kernels has a {' or a '.join(unused)}, so it is ignored.")

    for name in learners:
        if LEARNERS[name].task != settings.task:
            suited = ", ".join(key for key, kind in LEARNERS.items() if kind.task == settings.task)
            raise KernelSearchError(
                f"{name} is a learner for {LEARNERS[name].task}, but this is a {settings.task}. "
                f"Choose {option('learners')} from {suited}."
            )
    stages = [Stage("scaling", {name: SCALINGS[name] for name in scalings})]
    if any(family.base == "precomputed" for family in families):
        _check_precomputed(settings, families, scalings, geometries)
        stages = [Stage("scaling", {"none": Precomputed()})]
    if geometries != ("plain",):
        stages.append(Stage("geometry", {name: GEOMETRIES[name] for name in geometries}))
    if first:
        stages.insert(0, Stage(None, {"preprocess": first}))
    common = {"kernels": tuple(families), "solver": settings.solver, **ranges}
    return Toolkit(tuple(stages), tuple(LEARNERS[name](name, **common) for name in learners))


def baseline_toolkit(
    toolkit: Toolkit, seed: int, *, is_sparse: bool
) -> tuple[Toolkit, list[Config]]:
    """Return the baselines, which get the rows after the user's own step and a standard scaling."""
    scaling = "none" if is_sparse else "standard"
    own = (stage for stage in toolkit.stages if stage.parameter is None)
    stages = (*own, Stage("scaling", {scaling: SCALINGS[scaling]}))
    learners = tuple(Baseline(name, seed) for name in BASELINE_TITLES)
    configs = [Config(learner=name, scaling=scaling) for name in BASELINE_TITLES]
    return Toolkit(stages, learners, is_diagnosed=False), configs


def _config(given: FixedConfig, families: Families, settings: AnySettings) -> Config:
    family, learner = families[given.kernel], given.learner or settings.learners[0]
    own_axes, own = LEARNERS[learner](learner).own_axes, given.model_extra or {}
    if unknown := [key for key, value in own.items() if key not in own_axes and value is not None]:
        raise unknown_name("setting", unknown[0], [*FixedConfig.model_fields, *own_axes])
    if missing := [name for name in family.parameters if getattr(given, name) is None]:
        raise KernelSearchError(f"A config of {family.name!r} needs a {missing[0]}.")
    values: dict[str, Any] = {} if learner == IMPLIED_LEARNER else {"learner": learner}
    values["kernel"] = family.name
    for name in ("gamma", "degree"):
        values[name] = getattr(given, name) if name in family.parameters else None
    values["C"] = given.C
    values |= {name: axis.fixed_at(own.get(name)) for name, axis in own_axes.items()}
    values["scaling"] = given.scaling
    return Config(**values, **({"geometry": given.geometry} if given.geometry else {}))


def _check_precomputed(
    settings: SearchSettings | SweepSettings,
    families: Sequence[KernelFamily],
    scalings: tuple[str, ...],
    geometries: tuple[str, ...],
) -> None:
    clashes = {
        "other kernels": any(family.base != "precomputed" for family in families),
        "a scaling": scalings != ("none",),
        "a geometry": geometries != ("plain",),
        "cells": settings.cell_size is not None,
    }
    if found := [what for what, is_asked_for in clashes.items() if is_asked_for]:
        raise KernelSearchError(
            f"A precomputed kernel has no features, so it cannot be combined with {found[0]}."
        )
