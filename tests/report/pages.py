"""Making reports, and reading them as a person would."""

import base64
import html
import re
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from kernelsearch._engine.plan import plan_study
from kernelsearch._engine.run import Outcome, run_study
from kernelsearch._record.settings import SearchSettings
from kernelsearch._report.page import render_report
from tests.support import make_plan


@dataclass(frozen=True)
class Report:
    markup: str
    outcome: Outcome | None = None

    @classmethod
    def of_plan(cls, plan):
        outcome = run_study(plan).with_importance()
        with TemporaryDirectory() as folder:
            outcome.write_report(path := Path(folder, "report.html"))
            return cls(path.read_text(encoding="utf-8"), outcome)

    @classmethod
    def of_file(cls, path, **settings):
        settings |= {"dataset": str(path), "tracking": False}
        return cls.of_plan(plan_study(SearchSettings.parse(settings)))

    @property
    def verdict(self):
        return self.outcome.verdict

    def again(self, **changes):
        """Return the report of a changed outcome."""
        outcome = replace(self.outcome, **changes)
        markup = render_report("again", outcome.plan.header, outcome.verdict, outcome.model, {})
        return Report(markup, outcome)

    @property
    def sections(self):
        return dict(re.findall(r'<section id="(\w+)">(.*?)</section>', self.markup, re.DOTALL))

    def text(self, section):
        return text_of(self.sections[section])

    def rows(self, section):
        """Return the cells of each table's rows, by their columns."""
        rows = re.findall(r"<tr>(.*?)</tr>", self.sections[section], re.DOTALL)
        cells = (re.findall(r'data-label="(.*?)">(.*?)</td>', row, re.DOTALL) for row in rows)
        return [{text_of(name): text_of(cell) for name, cell in row} for row in cells if row]

    @property
    def figures(self):
        """The source of each figure, by its title."""
        found = re.findall(r'<img src="data:image/svg\+xml;base64,(.*?)" alt="(.*?)">', self.markup)
        return {html.unescape(title): base64.b64decode(svg).decode() for svg, title in found}


def report_of(X, y, groups=None, **settings):
    return Report.of_plan(make_plan(X, y, groups, **settings))


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def texts_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]
