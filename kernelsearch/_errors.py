"""Expected failures and warnings, which the command line shows without a traceback."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_NAMES_LISTED = 20
_COLUMN_WARNINGS = 10
# The settings that the estimators call what scikit-learn does.
_PYTHON_NAMES = {
    "trials": "n_trials",
    "folds": "cv",
    "metric": "scoring",
    "seed": "random_state",
    "jobs": "n_jobs",
    "weights": "sample_weight",
}
_is_command = ContextVar("is_command", default=False)
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


class KernelSearchError(ValueError):
    """A failure that the user can mend; the message gives the cause and the remedy."""


class KernelSearchWarning(UserWarning):
    """Something that the user should know before trusting a result."""


def warn(message: str) -> None:
    """Warn about the data or the validity of a score. A study's summary lists these."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    collected = _collected.get()
    if collected is not None and message not in collected:
        collected.append(message)
    warnings.warn(message, KernelSearchWarning, stacklevel=3)


def notify(message: str) -> None:
    """Warn about this run alone, such as of a server that is down."""
    warnings.warn(message, KernelSearchWarning, stacklevel=3)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Yield a list that gains each message of ``warn``, whatever the warning filters say."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


@contextmanager
def warning_of_few_columns() -> Iterator[None]:
    """Give only the first warnings of a loop over columns, of which there may be thousands."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)
        for message in held[:_COLUMN_WARNINGS]:
            warn(message)
        if rest := held[_COLUMN_WARNINGS:]:
            warn(f"Further warnings about columns are not shown: {len(rest):,}.")


@contextmanager
def speaking_as_command() -> Iterator[None]:
    """Make messages name flags. Otherwise they name the estimators' parameters."""
    token = _is_command.set(True)
    try:
        yield
    finally:
        _is_command.reset(token)


def phrase(*, command: str, python: str) -> str:
    """Return the words that suit the front end in use."""
    return command if _is_command.get() else python


def option(setting: str, value: object = None) -> str:
    """Return a setting as its user would type it: ``--trials 5``, or ``n_trials=5``."""
    flag, parameter = f"--{setting.replace('_', '-')}", _PYTHON_NAMES.get(setting, setting)
    if value is None:
        return phrase(command=flag, python=parameter)
    return phrase(command=f"{flag} {value}", python=f"{parameter}={value!r}")


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Guard the imports that an optional extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise KernelSearchError(
            f"{purpose} needs the package {error.name}. In kernelsearch's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from error


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> KernelSearchError:
    """Return the error for a name that is not in ``valid``, with the nearest one that is."""
    names = list(valid)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    message = f"Unknown {kind} {name!r}."
    if nearest:
        message += f" Did you mean {by_folded[nearest[0]]!r}?"
    if names:
        more = ", ..." if len(names) > _NAMES_LISTED else "."
        message += f" Choose from: {', '.join(names[:_NAMES_LISTED])}{more}"
    return KernelSearchError(message)
