"""A stored study's model, for any of its trials."""

from contextlib import closing
from pathlib import Path

from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Config
from kernelsearch._model.file import program_of, read_model
from kernelsearch._model.model import ModelParts, typed_labels
from kernelsearch._model.refit import Refit
from kernelsearch._record.folder import StudyFolder
from kernelsearch._search.workers import Threads
from kernelsearch._selection.ranking import choose
from kernelsearch._selection.verdict import require_ranked
from kernelsearch._studies.catalogue import ROOT, find_study


def find_model(name: str) -> ModelParts:
    """Return the model in the file ``name``, or else that of the study of that name."""
    if Path(name).is_file():
        return read_model(Path(name))
    if not any(StudyFolder(path).exists() for path in (ROOT / name, Path(name))):
        raise KernelSearchError(
            f"There is no model file or study {name!r}. 'kernelsearch show' lists the studies."
        )
    folder = find_study(name)
    trial = choose(require_ranked(folder.journal.read()), folder.read_header().settings.select)
    return model_of(folder, folder.read_task(), trial.config)


def model_of(folder: StudyFolder, task: Task, config: Config) -> ModelParts:
    """Return the study's own model if it is that of ``config``, and otherwise fit one."""
    if folder.model_file.is_file() and (stored := read_model(folder.model_file)).config == config:
        return stored
    header = folder.read_header()
    kernel = header.kernel(config)
    program_of(kernel)  # A formula that cannot be stored is refused before the fits.
    with closing(
        Threads(task, jobs=header.settings.jobs, memory=header.settings.memory)
    ) as threads:
        refit = Refit(threads.evaluator, threads.pool, kernel, config)
        return refit.parts(typed_labels(task.dataset.target.classes))
