"""Expected failures and warnings, which the command line shows without a traceback."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_NAMES_LISTED = 20


class KernelSearchError(ValueError):
    """A failure that the user can mend; the message gives the cause and the remedy."""


class KernelSearchWarning(UserWarning):
    """Something that the user should know before trusting a result."""


def warn(message: str) -> None:
    warnings.warn(message, KernelSearchWarning, stacklevel=3)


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
