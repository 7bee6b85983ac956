"""A study's ``report.html``."""

from collections.abc import Mapping
from functools import partial

from kernelsearch._evaluation.metrics import format_difference, format_score
from kernelsearch._evaluation.trial import SMALL_RELATIVE_GAMMA
from kernelsearch._files import write_text
from kernelsearch._model.model import Classifier
from kernelsearch._record.folder import StudyFolder
from kernelsearch._report.boundary import ROWS_DRAWN, class_styles, draw_boundary
from kernelsearch._report.charts import Charts
from kernelsearch._report.confusion import confusion_of
from kernelsearch._report.drawing import house_style
from kernelsearch._report.html import render
from kernelsearch._report.methods import methods, references
from kernelsearch._report.plane import choose_plane
from kernelsearch._search import importance
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.grid import gamma_table
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import headline, sentences

_LEADERS = 10


def write_report(
    folder: StudyFolder, verdict: Verdict, classifiers: Mapping[int, Classifier]
) -> None:
    """``classifiers`` are the best and the smoothest trial's, by number, if they were fitted."""
    header, dataset, metric = folder.read_header(), verdict.task.dataset, verdict.task.metric
    is_sweep, paragraph = header.settings.kind == "sweep", methods(header, verdict)
    leaders = dict.fromkeys([*verdict.ranked[:_LEADERS], verdict.smoothest])
    plane = choose_plane(dataset) if classifiers else None
    with house_style():
        page = render(
            "report.html",
            study=folder.name,
            header=header,
            dataset=dataset,
            verdict=verdict,
            is_adaptive=not is_sweep and not getattr(header.settings, "configs", ()),
            score=partial(format_score, metric),
            difference=partial(format_difference, metric),
            level=LEVEL,
            small_gamma=SMALL_RELATIVE_GAMMA,
            headline=headline(verdict),
            sentences=sentences(verdict),
            sweep=gamma_table(verdict.trials) if is_sweep else None,
            leaders={verdict.ranked.index(trial) + 1: trial for trial in leaders},
            charts=Charts(verdict, is_grid=is_sweep),
            importance=importance,
            confusion=confusion_of(verdict),
            plane=plane,
            rows_drawn=ROWS_DRAWN,
            class_styles=class_styles(dataset),
            boundaries={
                number: draw_boundary(dataset, plane, classifier)
                for number, classifier in classifiers.items()
                if plane
            },
            methods=paragraph,
            references=references(paragraph),
        )
    write_text(folder.report_file, page)
