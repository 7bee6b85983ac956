"""A study that is not running: its task, its verdict, and a model of any of its trials."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes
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
from kernelsearch._record.model_file import read_model, write_model
from kernelsearch._record.opening import LOCK
from kernelsearch._record.settings import AnySettings
from kernelsearch._record.store import BASELINES, TRIALS, MemoryStore
from kernelsearch._record.summary import with_stored_results
from kernelsearch._scorers.lookup import scorer_for
from kernelsearch._search.space import Space
from kernelsearch._selection.choice import Choice, Pool
from kernelsearch._selection.ranking import require_ranked
from kernelsearch._selection.verdict import Scored, Verdict, judge


def stored_data(folder: StudyFolder) -> tuple[Dataset, list[Fold]]:
    header = folder.read_header()
    try:
        return read_data(folder.data_file, header)
    except NewerFormatError:
        raise
    except (KernelSearchError, FileNotFoundError):
        return _read_again(folder, header)


def stored_task(folder: StudyFolder) -> Task:
    header, (dataset, folds) = folder.read_header(), stored_data(folder)
    dataset = with_class_settings(dataset, header.settings)
    scorer = scorer_for(header.settings.metric, dataset.target)
    return Task(dataset, folds, scorer, header.settings.seed)


def stored_verdict(folder: StudyFolder) -> Verdict:
    """Judge the journals, and add the figures that took fits of their own."""
    header, task = folder.read_header(), stored_task(folder)
    search, finalists = _scored(folder, task, header.settings)
    rule = rule_of(header.settings)
    is_on_plans_folds = finalists is not None or search.task is task
    baselines = (
        folder.journal(BASELINES).read() if header.settings.baselines and is_on_plans_folds else []
    )
    verdict = judge(search, rule, sorted(baselines, key=lambda trial: trial.number), finalists)
    verdict = replace(
        verdict,
        preset=header.settings.preset,
        is_of_few_cells=not is_on_plans_folds,
        warnings=header.warnings,
    )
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


def stored_trials(folder: StudyFolder) -> Scored:
    return _scored(folder, stored_task(folder), folder.read_header().settings)[0]


def choice_of(folder: StudyFolder, select: str | None = None) -> tuple[Task, Choice]:
    """Return what the study or ``select`` makes the model of, and the task that scored that."""
    task, settings = stored_task(folder), _selecting(folder, select)
    search, finalists = _scored(folder, task, settings)
    ranked, rule = require_ranked((finalists or search).trials), rule_of(settings)
    lacks_scores = isinstance(task.truth, Classes) and any(
        trial.out_of_fold.scores is None for trial in ranked
    )
    if (settings.cell_size and not finalists) or (rule.needs_scores and lacks_scores):
        with _reopened(folder, task, settings) as fitting:
            return task, fitting.choice(fitting.finalists() or fitting.scored())
    return task, Pool(task, ranked, rule).choose()


def model_of(folder: StudyFolder, select: str | None = None) -> Model:
    """Return the study's own model, or fit the one that ``select`` or a lost file calls for."""
    settings, file = _selecting(folder, select), folder.model_file
    if settings != folder.read_header().settings or not file.is_file():
        return _fitted_model(folder, settings)
    written = file.stat().st_mtime_ns
    try:
        return read_model(file)
    except NewerFormatError:
        raise
    except KernelSearchError:
        notify(f"{str(file)!r} is damaged, so the model is fitted again.")
    model = _fitted_model(folder, settings)
    # The folder may be read-only, and a run may have taken it over in the meantime.
    with suppress(OSError), FileLock(folder.path / LOCK, blocking=False):
        if file.stat().st_mtime_ns == written:
            write_model(file, model)
    return model


def _selecting(folder: StudyFolder, select: str | None) -> AnySettings:
    settings = folder.read_header().settings
    return settings.model_copy(update={"select": select}) if select else settings


def _fitted_model(folder: StudyFolder, settings: AnySettings) -> Model:
    header = folder.read_header()
    with _reopened(folder, stored_task(folder), settings) as fitting:
        choice = fitting.choice(fitting.finalists() or fitting.scored())
        for config in (trial.config for trial in choice.trials):
            # A kernel that cannot be stored is refused before the fits.
            program_of(Kernel(header.family(config.family), config["gamma"], config["degree"]))
        return fitting.fitter.model(choice)


def _reopened(folder: StudyFolder, task: Task, settings: AnySettings) -> Search:
    """Return the study's search on a copy of its record, so that the folder stays as it is."""
    if task.dataset.is_raw:
        raise KernelSearchError(
            "The study has a preprocess step, so only the Python program that ran it has its model."
        )
    header, (search, _) = folder.read_header(), _scored(folder, task, settings)
    store, ranked = MemoryStore(), require_ranked(search.trials)
    store.journal().extend(search.trials)
    store.keep_folds(folds_name(TRIALS), lambda: {"": search.task.folds})
    store.journal(finalists_name(TRIALS)).extend(folder.journal(finalists_name(TRIALS)).read())
    families = [header.family(name) for name in dict.fromkeys(trial.family for trial in ranked)]
    toolkit = toolkit_for(settings, families, [trial.config for trial in ranked])
    plan = Plan(replace(header, settings=settings), Space(task, toolkit), labels_of(task.dataset))
    return Search(plan, store, Watch(Observer()))


def _scored(folder: StudyFolder, task: Task, settings: AnySettings) -> tuple[Scored, Scored | None]:
    """Return the trials, and with cells the finalists, if they have been scored."""
    trials = rescored(task, folder.journal().read())
    ranked = require_ranked(trials)
    if settings.cell_size is None:
        return Scored(task, trials), None
    tuning = replace(task, folds=read_folds(folder.folds_file(folds_name(TRIALS)))[""])
    members = Pool(tuning, ranked, rule_of(settings)).choose().trials
    scored = {trial.number: trial for trial in folder.journal(finalists_name(TRIALS)).read()}
    finalists = [scored[trial.number] for trial in members if trial.number in scored]
    is_whole = len(finalists) == len(members)
    return Scored(tuning, trials), Scored(task, finalists) if is_whole else None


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
