import base64
import html
import re
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from kernelsearch._record.results import stored_verdict
from kernelsearch._report.charts import Charts
from kernelsearch._report.drawing import house_style
from kernelsearch._report.page import write_report
from kernelsearch._selection.verdict import judge
from kernelsearch._selection.wording import headline

PARTS = ["verdict", "families", "leaderboard", "gamma", "landscape", "front", "history"]
PARTS += ["importance", "confusion", "boundaries", "methods"]
LABELS = ["<script>alert(1)</script>", r'$\frac{a_b$ "&amp;" {{ 7*7 }}', "猫 قطة " + "long" * 60]
COLUMNS = ["<img src=x onerror=alert(2)>", "価格 $_$ " + "wide" * 60, "</style><b>"]


def sections(folder):
    page = folder.report_file.read_text(encoding="utf-8")
    return dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL))


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def blobs(n_classes, rows_each, n_features):
    rng = np.random.default_rng(0)
    y = np.arange(n_classes).repeat(rows_each)
    X = rng.normal(size=(n_classes, n_features))[y] * 3 + rng.normal(size=(len(y), n_features))
    return pd.DataFrame(X).add_prefix("x").assign(label=[f"c{code}" for code in y])


def open_in(page, folder):
    """Open a report, and return the errors, dialogs and requests that it caused."""
    events, address = [], folder.report_file.as_uri()
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address, wait_until="load")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return [event for event in events if event != address and not str(event).startswith("data:")]


def test_a_browser_shows_every_part_without_an_error_or_a_request(heart, page):
    assert open_in(page, heart) == []

    verdict = stored_verdict(heart)
    assert [part.get_attribute("id") for part in page.locator("section").all()] == PARTS
    assert page.locator("h2").first.inner_text() == headline(verdict)
    assert page.locator("#gamma img").count() == 12
    assert page.locator("#boundaries img").count() == len({verdict.best, verdict.smoothest})
    counts = [int(cell or 0) for cell in page.locator(".matrix td:not(.plain)").all_inner_texts()]
    y = verdict.task.dataset.target.values[verdict.task.rows]
    assert counts == confusion_matrix(y, verdict.best.outputs).ravel().tolist()


def test_users_text_stays_text(study, page):
    table = blobs(3, 20, 3).set_axis([*COLUMNS, "label"], axis=1)
    table["label"] = np.repeat(LABELS, 20)
    table["<i>same</i>"] = 1
    folder = study("optimize", "--trials", 3, table=table)

    assert open_in(page, folder) == []
    assert page.locator("script, img[src=x]").count() == 0
    assert set(page.locator(".matrix tbody th").all_text_contents()) == set(LABELS)
    assert set(page.locator(".picture .name").all_text_contents()) == set(LABELS)
    axes = " ".join(page.locator(".across, .up").all_text_contents())
    assert sum(column in axes for column in COLUMNS) >= 2
    assert "<i>same</i>" in page.locator("#methods").inner_text()


def test_one_trial_of_one_family_on_one_feature(study):
    parts = sections(study("optimize", "--trials", 1, "--kernels", "linear", table=blobs(2, 15, 1)))
    assert not {"gamma", "landscape", "front", "history"} & set(parts)
    assert "at least 25 trials" in parts["importance"]
    assert "x0, from" in parts["boundaries"]
    assert "1 configuration, fixed in advance, with 1 kernel (linear)" in parts["methods"]
    assert "Parzen" not in parts["methods"]


def test_a_sweep_has_its_table_and_no_search(study):
    folder = study("sweep", "--dataset", "zoo", "--kernels", "rbf,linear", "--gamma", "0.01,1")
    parts, trials = sections(folder), folder.journal.read()
    assert not {"landscape", "history", "importance"} & set(parts)
    assert len(trials) == 3
    for trial in trials:
        assert f"{trial.cv_score:.1%} ({trial.bend:.2f})" in text_of(parts["sweep"])


def test_the_page_is_bounded_with_many_classes(study):
    options = "--trials", 1, "--kernels", "linear", "--folds", 2
    folder = study("optimize", *options, table=blobs(60, 4, 3))
    confusion, recall = sections(folder)["confusion"], stored_verdict(folder).recall
    shown = re.findall(r'<tr><th><span class="name" title="(\w+)"', confusion)

    assert sorted(recall[label] for label in shown) == sorted(recall.values())[:26]
    assert set(re.findall(r'title="(\w+)"', confusion)) == set(recall)
    assert sections(folder)["boundaries"].count('class="name"') <= 30


def test_the_methods_say_what_was_done(study, heart):
    table = blobs(2, 24, 2).assign(colour=["red", "blue", "green"] * 16, site=[*range(12)] * 4)
    options = "--groups site --repeats 2 --folds 3 --nested 2 --trials 2 --kernels rbf --gamma 0.5"
    options += " --metric roc_auc --select smoothest --class-weight balanced --solver sklearn"
    methods = text_of(sections(study("optimize", *options.split(), table=table))["methods"])
    for words in (
        "roc_auc in stratified 3-fold cross-validation, repeated 2 times",
        "each of 12 groups",
        "one-hot",
        "gamma = 0.5;",
        "least bent",
        "nested cross-validation with 2 outer folds",
        "bootstrap of the groups",
        "weighted inversely",
        "scikit-learn's SVC",
    ):
        assert words in methods
    assert "Tsamardinos" not in methods

    methods, counts = text_of(sections(heart)["methods"]), stored_verdict(heart).trial_counts
    assert f"We stopped {counts['pruned']} of them early" in methods
    assert methods.count("Tsamardinos") == methods.count("Bergstra") == 2


@pytest.fixture
def copy(heart, tmp_path):
    folder = replace(heart, path=tmp_path)
    folder.write_header(heart.read_header())
    return folder


def test_pruned_and_failed_trials_are_not_passed_off_as_complete(heart, copy):
    verdict = stored_verdict(heart)
    lucky = replace(verdict.best, number=45, state="pruned", fold_scores=(1.0,), outputs=None)
    failed = replace(lucky, number=46, state="failed", fold_scores=(), error="It <broke>.")
    verdict = judge(verdict.task, [*verdict.trials, lucky, failed])
    write_report(copy, verdict, {})

    parts = sections(copy)
    assert "100.0%" not in parts["leaderboard"]
    assert "trial 46. It <broke>." in text_of(parts["families"])
    assert "Black crosses" in parts["history"]
    assert "stopped before its models were fitted" in parts["boundaries"]
    assert "<img" not in parts["boundaries"]

    charts = Charts(verdict, is_grid=False)
    with house_style():
        history, front = (
            base64.b64decode(uri.partition(",")[2]).decode()
            for uri in (charts.history(), charts.front())
        )
    hollow = r'<use [^>]*style="fill-opacity: 0; stroke: #(?!1c2430)'
    assert len(re.findall(hollow, history)) == verdict.trial_counts["pruned"]
    assert not re.findall(hollow, front)


def test_the_users_matplotlib_settings_neither_matter_nor_change(heart, copy):
    verdict = judge(heart.read_task(), heart.journal.read()[:3])
    write_report(copy, verdict, {})
    plain = copy.report_file.read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        write_report(copy, verdict, {})
        assert dict.__eq__(matplotlib.rcParams, before)
    assert copy.report_file.read_bytes() == plain
