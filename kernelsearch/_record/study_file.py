"""Settings from a study file and from flags."""

import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kernelsearch._errors import KernelSearchError
from kernelsearch._files import check_format
from kernelsearch._record import formats
from kernelsearch._record.settings import KINDS, AnySettings

_REPLACED_BY_CONFIGS = ("learners", "kernels", "scaling", "geometry", "gamma", "C", "degree")


def read_settings(kind: str, file: Path | None, flags: Mapping[str, Any]) -> AnySettings:
    """Return the settings of a search or a sweep. Flags that are not None win over the file."""
    given = {key: value for key, value in flags.items() if value is not None}
    values = (_read_file(file) if file else {}) | given
    if values.get("configs") and (clash := [key for key in _REPLACED_BY_CONFIGS if key in values]):
        raise KernelSearchError(
            f"The study file lists its configs, so {clash[0]} has no effect. Remove one of them."
        )
    return KINDS[kind].parse(values)


def allow_imports_from(folder: Path) -> None:
    """Let ``module:attribute`` name a file in ``folder``, though not ahead of a library."""
    sys.path.append(str(folder.resolve()))


def _read_file(file: Path) -> dict[str, Any]:
    if not file.exists():
        raise KernelSearchError(
            f"There is no study file {str(file)!r}. To search a data set, pass it to --dataset."
        )
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise KernelSearchError(
            f"{str(file)!r} is not a study file in TOML and UTF-8 ({error}). "
            "To search a table, pass it to --dataset."
        ) from error
    if not isinstance(version := table.pop("format", formats.CONFIGS), int):
        raise KernelSearchError(
            f"The format of a study file is a number, such as {formats.CONFIGS}."
        )
    check_format(version, formats.CONFIGS, file)
    values = dict(_as_setting(key, value) for key, value in table.items())
    for key in ("dataset", "test"):
        if isinstance(values.get(key), str) and (file.parent / values[key]).is_file():
            values[key] = str(file.parent / values[key])
    allow_imports_from(file.parent)
    return values


def _as_setting(key: str, value: Any) -> tuple[str, Any]:
    """Accept a key spelt as its flag is: ``class-weight``, or ``no-prune = true``."""
    key = key.replace("-", "_")
    if key in ("no_prune", "no_tracking", "no_header", "no_baselines") and isinstance(value, bool):
        return key.removeprefix("no_"), not value
    return key, value
