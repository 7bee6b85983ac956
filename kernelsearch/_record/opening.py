"""Opening a store for a run: creating or resuming a study, and holding its lock."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from filelock import FileLock, Timeout

from kernelsearch._errors import KernelSearchError, notify, option, phrase
from kernelsearch._evaluation.folds import Fold
from kernelsearch._evaluation.task import Task
from kernelsearch._files import NewerFormatError
from kernelsearch._record.data_file import read_data, write_data
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header, write_header
from kernelsearch._record.store import MemoryStore, Store

LOCK = ".lock"
# A run may change these, and with them what the study's results are.
_CONCLUDING = ("nested", "test", "select", "threshold")


class Opened(NamedTuple):
    """``folds`` are those of the store's trials. ``notice`` explains an unexpected name."""

    store: Store
    folds: list[Fold]
    notice: str | None = None


Opener = Callable[[Header, Task], AbstractContextManager[Opened]]


@contextmanager
def in_memory(header: Header, task: Task) -> Iterator[Opened]:
    yield Opened(MemoryStore(header.dataset_name), task.folds)


@contextmanager
def in_temporary_folder(name: str, header: Header, task: Task) -> Iterator[Opened]:
    """For a run that stores nothing but is tracked: MLflow is fed from a folder."""
    with TemporaryDirectory() as root, in_folder(Path(root, name), header, task) as opened:
        yield opened


@contextmanager
def in_folder(path: Path, header: Header, task: Task) -> Iterator[Opened]:
    """Resume the study at ``path`` or create it, and keep other processes from writing to it."""
    folder = StudyFolder(path)
    if not folder.exists() and not is_free(folder):
        raise KernelSearchError(
            f"{str(path)!r} is in the way: it has no {folder.header_file.name}, so it is not a "
            f"study. Move it, or give {option('study')} another name."
        )
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise KernelSearchError(
            f"Another process is running the study {folder.name!r}. Wait for it, or give "
            f"{option('study')} a new name."
        ) from None
    try:
        # A killed run leaves these. Later, the tracker's process may be writing one.
        for leftover in path.glob(".*.partial"):
            leftover.unlink(missing_ok=True)
        yield Opened(folder, (_resume if folder.exists() else _create)(folder, header, task))
    finally:
        lock.release()


def is_free(folder: StudyFolder) -> bool:
    """A folder is free if it holds no more than a creation that was cut short leaves."""
    return not folder.path.is_file() and all(
        path == folder.data_file or path.name.startswith(".") for path in folder.path.glob("*")
    )


def _create(folder: StudyFolder, header: Header, task: Task) -> list[Fold]:
    """The header comes last: until it is there, the folder is not a study."""
    write_data(folder.data_file, task.dataset, task.folds)
    write_header(folder.header_file, header)
    return task.folds


def _resume(folder: StudyFolder, header: Header, task: Task) -> list[Fold]:
    stored = folder.read_header()
    if changes := differences(stored, header):
        raise KernelSearchError(
            f"The study {folder.name!r} cannot be resumed: {changes}. "
            f"Pass the same settings as before, or give {option('study')} a new name."
        )
    try:
        folds = read_data(folder.data_file, stored)[1]
    except NewerFormatError:
        raise
    except (KernelSearchError, FileNotFoundError):  # The fingerprints match, so this is the data.
        write_data(folder.data_file, task.dataset, folds := task.folds)
    before, now = stored.settings.stored(), header.settings.stored()
    changed = [key for key in _CONCLUDING if before.get(key) != now.get(key)]
    if earlier := [
        option(key, before[key]) for key in changed if before[key] not in (None, "best")
    ]:
        notify(f"The study last ran with {', '.join(earlier)}. This run's results replace those.")
    if {"select", "threshold"} & set(changed):
        folder.clear_results()
    # MLflow knows a study by its id, so a copy must not go on under that of its original.
    original = StudyFolder(folder.path.parent / stored.name)
    if original != folder and original.exists() and original.read_header().id == stored.id:
        stored = replace(stored, id=header.id)
    write_header(
        folder.header_file, replace(stored, settings=header.settings, warnings=header.warnings)
    )
    return folds


def differences(stored: Header, wanted: Header) -> str:
    """Say why the trials of one study are not those of the other, if they are not."""
    if stored.settings.kind != wanted.settings.kind:
        return f"it is a {stored.settings.kind}, not a {wanted.settings.kind}"
    before, now = stored.settings.stored(), wanted.settings.stored()
    changes = [
        f"{phrase(command=key, python=option(key))} was {_shown(before[key])} and is now "
        f"{_shown(now[key])}"
        for key in wanted.settings.identity
        if before[key] != now[key]
    ]
    if stored.fingerprint != wanted.fingerprint:
        changes.insert(0, "the data or the choice of columns has changed")
    changes += [
        f"the formula of {name} has changed"
        for name, family in wanted.families.items()
        if stored.families.get(name, family) != family
    ]
    changes += [
        f"{name} has changed"
        for name in sorted(stored.digests.keys() | wanted.digests.keys())
        if stored.digests.get(name) != wanted.digests.get(name)
    ]
    return "; ".join(changes)


def _shown(value: object) -> str:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"a list of {len(value)}"
    if isinstance(value, list):
        return ",".join(map(str, dict.fromkeys(map(str, value)))) or "empty"
    return "the default" if value is None else str(value)
