import numpy as np
import pandas as pd
import pytest

from kernelsearch._selection.wording import headline
from tests.report.pages import Report, texts_in
from tests.support import blobs

# A4, less the page's margins of 14 mm, in CSS pixels.
A4_WIDTH = int((210 - 2 * 14) / 25.4 * 96)
LONG = "Carcinoma of the lower left lobe of the lung, poorly differentiated, at stage "
LABELS = ["<script>alert(1)</script>", r'$\frac{a_b$ "&amp;" {{ 7*7 }}', "猫 قطة " + "long" * 60]
LABELS += [f"{LONG}II", f"{LONG}III"]
COLUMNS = ["<img src=x onerror=alert(2)>", "価格 $_$ " + "wide" * 60, "</style><b>", "a" * 19]

CLIPPED = """() => [...document.body.querySelectorAll('*')].filter(element => {
    const box = element.getBoundingClientRect();
    const sticksOut = box.left < 0 || box.right > document.documentElement.clientWidth + 0.5;
    const overflows = !element.closest('.track') && element.scrollWidth > element.clientWidth + 6;
    return box.width > 0 && (sticksOut || (element.clientWidth > 0 && overflows));
}).map(element => element.outerHTML.slice(0, 80))"""
# Each text of an SVG that leaves its frame.
CUT_OFF = """svg => {
    document.body.innerHTML = svg.slice(svg.indexOf('<svg'));
    const frame = document.querySelector('svg').getBoundingClientRect();
    return [...document.querySelectorAll('text')].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < frame.left - 1 || box.right > frame.right + 1
            || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    }).map(text => text.textContent);
}"""


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    X, y = blobs(100, len(LABELS))
    table = pd.DataFrame(X, columns=COLUMNS).assign(label=np.array(LABELS)[y])
    table["<i>same</i>"] = 1
    table.to_csv(path := tmp_path_factory.mktemp("awkward") / "<u>table.csv", index=False)
    return Report.of_file(path, target="label", trials=3, folds=2, baselines=False)


def open_in(page, report, folder):
    """Open a report, and return the errors, dialogs and requests that it caused."""
    (path := folder / "report.html").write_text(report.markup, encoding="utf-8")
    events, address = [], path.as_uri()
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address, wait_until="load")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return [event for event in events if event != address and not str(event).startswith("data:")]


def test_the_verdict_is_on_the_first_screen_and_nothing_is_fetched(birds, page, tmp_path):
    page.set_viewport_size({"width": 1366, "height": 768})
    assert open_in(page, birds, tmp_path) == []

    assert page.locator("h2").first.inner_text() == headline(birds.verdict)
    box = page.locator("#verdict").bounding_box()
    assert box["y"] + box["height"] < 768


def test_nothing_is_clipped_on_any_screen_or_on_paper(birds, wavy, awkward, page, tmp_path):
    for report in (birds, wavy, awkward):
        open_in(page, report, tmp_path)
        for width in (1366, 683, 390, A4_WIDTH):
            page.emulate_media(media="print" if width == A4_WIDTH else "screen")
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CLIPPED) == [], width


def test_no_text_leaves_its_figure(birds, wavy, awkward, page):
    for report in (birds, wavy, awkward):
        for title, svg in report.figures.items():
            assert page.evaluate(CUT_OFF, svg) == [], title


def test_a_downloaded_figure_stands_alone(birds, page, tmp_path):
    open_in(page, birds, tmp_path)
    assert page.get_by_text("Download SVG").count() == page.locator("img").count()
    classes = {"adelie", "gentoo", "NA"}
    axes = {"accuracy", "bend", "relative γ (γ × typical distance)"}
    bands = {"small γ: ≤ 0.1", "smooth: ≤ 0.3"}
    expected = {
        "Confusion matrix": {"true class", "predicted class", *classes},
        "Decision boundaries of the model": classes,
        "Score and bend against γ": {"gaussian", "laplacian", *axes, *bands},
    }
    for title, words in expected.items():
        with page.expect_download() as download:
            page.locator(f'figure:has(img[alt="{title}"]) a').click()
        texts = texts_in(download.value.path().read_text(encoding="utf-8"))
        assert download.value.suggested_filename.endswith(".svg")
        assert {title, *words} <= set(texts)
        assert any(text.startswith("birds: ") for text in texts)


def test_users_text_stays_text(awkward, page, tmp_path):
    assert open_in(page, awkward, tmp_path) == []

    assert page.locator("script, img[src=x], u").count() == 0
    assert set(page.locator("#classes td:first-child").all_text_contents()) == set(LABELS)
    assert set(page.locator("#columns td:first-child").all_text_contents()) == set(COLUMNS)
    assert "<i>same</i>" in page.locator("#left-out").inner_text()
    assert "<script>alert(1)</script>" in "".join(texts_in(awkward.figures["Confusion matrix"]))


@pytest.mark.parametrize("title", ["Confusion matrix", "Decision boundaries of the model"])
def test_names_that_differ_only_at_their_end_stay_apart(awkward, title):
    assert {"II", "III"} <= set(" ".join(texts_in(awkward.figures[title])).split())
