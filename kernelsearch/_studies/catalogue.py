"""The studies under the working folder: their names, and who may write to one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from kernelsearch._errors import KernelSearchError, unknown_name, warn
from kernelsearch._evaluation.task import Task
from kernelsearch._record.folder import Header, StudyFolder

ROOT = Path("studies")
_LOCK = ".lock"
_LONGEST_NAME = 60
_NAME = re.compile(r"\w([\w .+=@,()-]*[\w)])?")


class Claim(NamedTuple):
    """A study that this process alone may write to; ``notice`` explains an unexpected name."""

    folder: StudyFolder
    notice: str | None


def list_studies() -> list[StudyFolder]:
    return [StudyFolder(path.parent) for path in sorted(ROOT.glob("*/study.json"))]


def find_study(name: str) -> StudyFolder:
    """Return a study by its name, or by its path as a shell completes it."""
    studies = {folder.name: folder for folder in list_studies()}
    if not studies:
        raise KernelSearchError(
            "This folder has no studies. Start one with 'kernelsearch optimize --dataset cmc'."
        )
    key = Path(name).name if Path(name).parent.resolve() == ROOT.resolve() else name
    if key not in studies:
        raise unknown_name("study", name, studies)
    return studies[key]


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise KernelSearchError(
            f"{name!r} cannot name a study. Use up to {_LONGEST_NAME} letters, digits, hyphens "
            "and underscores."
        )


@contextmanager
def claim_study(header: Header, task: Task) -> Iterator[Claim]:
    """Open the study that ``header`` describes, or create it, and hold it."""
    ROOT.mkdir(exist_ok=True)
    # Two processes must not both take the same free name.
    with FileLock(ROOT / _LOCK):
        claim = _choose(header)
        folder = claim.folder
        folder.path.mkdir(exist_ok=True)
        lock = FileLock(folder.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise KernelSearchError(
                f"Another process is running the study {folder.name!r}. Wait for it, or pass "
                "--study with a new name."
            ) from None
        try:
            _create_or_update(folder, header, task)
        except BaseException:
            lock.release()
            raise
    try:
        yield claim
    finally:
        lock.release()


def _create_or_update(folder: StudyFolder, header: Header, task: Task) -> None:
    if not folder.exists():
        folder.create(header, task)
        return
    stored = folder.read_header()
    before, now = stored.settings.stored(), header.settings.stored()
    if earlier := [
        f"--{key} {before[key]}"
        for key in ("nested", "test", "select")
        if before.get(key) not in (None, "best", now.get(key))
    ]:
        warn(f"The study last ran with {', '.join(earlier)}. This run's results replace those.")
    if before["select"] != now["select"]:
        folder.clear_results()
    # MLflow knows a study by its id, so a copy must not go on under that of its original.
    original = StudyFolder(ROOT / stored.name)
    if original != folder and original.exists() and original.read_header().id == stored.id:
        stored = replace(stored, id=header.id)
    folder.write_header(replace(stored, settings=header.settings))


def _choose(header: Header) -> Claim:
    if header.settings.study is not None:
        folder = StudyFolder(ROOT / header.settings.study)
        if folder.exists() and (changes := _differences(folder.read_header(), header)):
            raise KernelSearchError(
                f"The study {folder.name!r} cannot be resumed: {changes}. "
                "Pass the same settings as before, or --study with a new name."
            )
        if not folder.exists() and not _is_free(folder):
            raise KernelSearchError(
                f"{str(folder.path)!r} is in the way: it has no {folder.header_file.name}, so it "
                "is not a study. Move it, or pass --study with another name."
            )
        return Claim(folder, None)

    stem = re.sub(r"[^\w-]+", "-", header.dataset_name)[: _LONGEST_NAME - 12].strip("-") or "data"
    stem += "-sweep" if header.settings.kind == "sweep" else ""
    changes = ""
    for folder in list_studies():
        if re.fullmatch(rf"{stem}(-\d+)?", folder.name):
            differences = _differences(folder.read_header(), header)
            if not differences:
                return Claim(folder, None)
            changes = differences if folder.name == stem else changes
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    folder = next(filter(_is_free, (StudyFolder(ROOT / name) for name in names)))
    notice = f"This is a new study, {folder.name!r}, because it differs from {stem!r}: {changes}."
    return Claim(folder, notice if changes else None)


def _is_free(folder: StudyFolder) -> bool:
    """A folder is free if it holds no more than a creation that was cut short leaves."""
    return not folder.path.is_file() and all(
        path == folder.data_file or path.name.startswith(".") for path in folder.path.glob("*")
    )


def _differences(stored: Header, wanted: Header) -> str:
    if stored.settings.kind != wanted.settings.kind:
        return f"it is a {stored.settings.kind}, not a {wanted.settings.kind}"
    before, now = stored.settings.stored(), wanted.settings.stored()
    changes = [
        f"{key} was {_shown(before[key])} and is now {_shown(now[key])}"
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
    return "; ".join(changes)


def _shown(value: object) -> str:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"a list of {len(value)}"
    if isinstance(value, list):
        return ",".join(map(str, dict.fromkeys(map(str, value)))) or "empty"
    return "the default" if value is None else str(value)
