"""The studies under the working folder, and their names."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock

from kernelsearch._errors import KernelSearchError, unknown_name
from kernelsearch._evaluation.task import Task
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._record.opening import LOCK, Opened, differences, in_folder, is_free

ROOT = Path("studies")
_LONGEST_NAME = 60
_NAME = re.compile(r"\w([\w .+=@,()-]*[\w)])?")


def list_studies() -> list[StudyFolder]:
    return [StudyFolder(path.parent) for path in sorted(ROOT.glob("*/study.json"))]


def find_study(name: str) -> StudyFolder:
    """Return a study by its name, or by the path of its folder."""
    studies = {folder.name: folder for folder in list_studies()}
    if name in studies:
        return studies[name]
    if name and (folder := StudyFolder(Path(name).absolute())).exists():
        is_listed = folder.path.parent.resolve() == ROOT.resolve()
        return studies[folder.name] if is_listed else folder
    if not studies:
        raise KernelSearchError(
            "This folder has no studies. Start one with 'kernelsearch optimize --dataset cmc'."
        )
    raise unknown_name("study", name, studies)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise KernelSearchError(
            f"{name!r} cannot name a study. Use up to {_LONGEST_NAME} letters, digits, hyphens "
            "and underscores."
        )


@contextmanager
def in_catalogue(header: Header, task: Task) -> Iterator[Opened]:
    """Open the study that the settings name, or one just like it, or else a new one."""
    ROOT.mkdir(exist_ok=True)
    with ExitStack() as stack:
        # Two processes must not both take the same free name.
        with FileLock(ROOT / LOCK):
            name, notice = _choose(header)
            opened = stack.enter_context(in_folder(ROOT / name, header, task))
        yield opened._replace(notice=notice)


def _choose(header: Header) -> tuple[str, str | None]:
    if header.settings.study is not None:
        return header.settings.study, None
    stem = re.sub(r"[^\w-]+", "-", header.dataset_name)[: _LONGEST_NAME - 12].strip("-") or "data"
    stem += "-sweep" if header.settings.kind == "sweep" else ""
    changes = ""
    for folder in list_studies():
        if re.fullmatch(rf"{stem}(-\d+)?", folder.name):
            found = differences(folder.read_header(), header)
            if not found:
                return folder.name, None
            changes = found if folder.name == stem else changes
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    name = next(name for name in names if is_free(StudyFolder(ROOT / name)))
    notice = f"This is a new study, {name!r}, because it differs from {stem!r}: {changes}."
    return name, notice if changes else None
