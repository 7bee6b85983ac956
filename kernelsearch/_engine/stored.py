"""A study that is not running: its task, its verdict, and a model of any of its trials."""

import warnings
from dataclasses import replace
from pathlib import Path

from kernelsearch._data.dataset import Dataset
from kernelsearch._engine.inputs import labels_of, read_inputs, with_class_settings
from kernelsearch._engine.plan import Plan, folds_for, rule_of
from kernelsearch._engine.search import Search, finalists_name, folds_name, rescored
from kernelsearch._engine.toolkits import toolkit_for
from kernelsearch._engine.watch import Observer, Watch
from kernelsearch._errors import KernelSearchError, KernelSearchWarning, notify
from kernelsearch._evaluation.folds import Fold
from kernelsearch._evaluation.task import Task
from kernelsearch._files import NewerFormatError
from kernelsearch._kernels.family import Kernel
from kernelsearch._learners.machines import program_of
from kernelsearch._model.model import Model
from kernelsearch._record.catalogue import ROOT, find_study
from kernelsearch._record.data_file import read_data, read_folds
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import REMEDY, Header
from kernelsearch._record.model_file import read_model
from kernelsearch._record.store import BASELINES, TRIALS, MemoryStore
from kernelsearch._record.summary import with_stored_results
from kernelsearch._scorers.lookup import scorer_for
from kernelsearch._selection.choice import Pool
from kernelsearch._selection.ranking import require_ranked
from kernelsearch._selection.verdict import Scored, Verdict, judge


def stored_task(folder: StudyFolder) -> Task:
    header = folder.read_header()
    try:
        dataset, folds = read_data(folder.data_file, header)
    except NewerFormatError:
        raise
    except (KernelSearchError, FileNotFoundError):
        dataset, folds = _read_again(folder, header)
    dataset = with_class_settings(dataset, header.settings)
    scorer = scorer_for(header.settings.metric, dataset.target)
    return Task(dataset, folds, scorer, header.settings.seed)


def stored_verdict(folder: StudyFolder) -> Verdict:
    """Judge the journals, and add the figures that took fits of their own."""
    header, task = folder.read_header(), stored_task(folder)
    search, finalists = _scored(folder, task)
    rule = rule_of(header.settings)
    is_on_plans_folds = finalists is not None or search.task is task
    baselines = (
        folder.journal(BASELINES).read() if header.settings.baselines and is_on_plans_folds else []
    )
    verdict = judge(search, rule, sorted(baselines, key=lambda trial: trial.number), finalists)
    verdict = replace(verdict, preset=header.settings.preset, warnings=header.warnings)
    return with_stored_results(verdict, folder.read_results())


def find_model(name: str) -> Model:
    """Return the model in the file ``name``, or else that of the study of that name."""
    if Path(name).is_file():
        return read_model(Path(name))
    if not any(StudyFolder(path).exists() for path in (ROOT / name, Path(name))):
        raise KernelSearchError(
            f"There is no model file or study {name!r}. 'kernelsearch show' lists the studies."
        )
    return model_of(find_study(name))


def model_of(folder: StudyFolder, select: str | None = None) -> Model:
    """Return the study's own model, or fit the one that ``select`` or a lost file calls for."""
    header = folder.read_header()
    if select in (None, header.settings.select) and folder.model_file.is_file():
        try:
            return read_model(folder.model_file)
        except NewerFormatError:
            raise
        except KernelSearchError:
            notify(f"{str(folder.model_file)!r} is damaged, so the model is fitted again.")
    task = stored_task(folder)
    if task.dataset.is_raw:
        raise KernelSearchError(
            "The study has a preprocess step, so only the Python program that ran it has its model."
        )
    settings = header.settings.model_copy(update={"select": select or header.settings.select})
    search, _ = _scored(folder, task)
    store, ranked = MemoryStore(), require_ranked(search.trials)
    store.journal().extend(search.trials)
    store.keep_folds(folds_name(TRIALS), lambda: {"": search.task.folds})
    store.journal(finalists_name(TRIALS)).extend(folder.journal(finalists_name(TRIALS)).read())
    families = [header.family(name) for name in dict.fromkeys(trial.family for trial in ranked)]
    toolkit = toolkit_for(settings, families, [trial.config for trial in ranked])
    plan = Plan(replace(header, settings=settings), task, toolkit, labels_of(task.dataset))
    with Search(plan, store, Watch(Observer())) as fitting:
        choice = fitting.choice(fitting.finalists() or fitting.scored())
        for trial in choice.trials:  # A formula that cannot be stored is refused before the fits.
            program_of(
                Kernel(header.family(trial.family), trial.config["gamma"], trial.config["degree"])
            )
        return fitting.fitter.model(choice)


def _scored(folder: StudyFolder, task: Task) -> tuple[Scored, Scored | None]:
    """Return the trials, and with cells the finalists, if they have been scored."""
    settings, trials = folder.read_header().settings, rescored(task, folder.journal().read())
    ranked = require_ranked(trials)
    if settings.cell_size is None:
        return Scored(task, trials), None
    tuning = replace(task, folds=read_folds(folder.folds_file(folds_name(TRIALS)))[""])
    members = Pool(tuning, ranked, rule_of(settings)).choose().trials
    scored = {trial.number: trial for trial in folder.journal(finalists_name(TRIALS)).read()}
    finalists = [scored[trial.number] for trial in members if trial.number in scored]
    return Scored(tuning, trials), Scored(task, finalists) if len(finalists) == len(
        members
    ) else None


def _read_again(folder: StudyFolder, header: Header) -> tuple[Dataset, list[Fold]]:
    problem = f"{str(folder.data_file)!r} is damaged or missing"
    try:
        with warnings.catch_warnings(action="ignore", category=KernelSearchWarning):
            dataset = read_inputs(header.settings).dataset
    except (KernelSearchError, OSError):
        dataset = None
    if dataset is None or dataset.fingerprint != header.fingerprint:
        raise KernelSearchError(f"{problem}, and its source is gone or has changed. {REMEDY}")
    notify(f"{problem}, so the data was read again from {header.settings.dataset!r}.")
    return dataset, folds_for(dataset, header.settings)
