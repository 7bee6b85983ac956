"""The leaderboard, in a real browser."""

from dataclasses import replace

import psutil
import pytest

from kernelsearch._record.header import write_header
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.server import prepare_leaderboard


def column(page, name):
    """Return a column's six cells from top to bottom, which is not their order in the page."""
    cells = page.locator(f'.ag-cell[col-id="{name}"]')
    cells.nth(5).wait_for(timeout=60_000)
    return cells.evaluate_all(
        """cells => cells
            .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
            .map(cell => cell.innerText.trim())"""
    )


def check_table(page, study, sign=1):
    page.get_by_text("6 matching runs").wait_for(timeout=60_000)
    complete = [trial for trial in study.journal().read() if trial.state == "complete"]
    scores = column(page, "metrics.`cv_score`")
    assert scores[4:] == ["-", "-"]
    assert list(map(float, scores[:4])) == pytest.approx(
        [sign * score for score in sorted((trial.cv_score for trial in complete), reverse=True)]
    )
    bends = map(float, column(page, "metrics.`bend`")[:4])
    assert set(zip(column(page, "params.`kernel`")[:4], bends, strict=True)) == {
        (trial.family, trial.bend) for trial in complete
    }
    assert set(column(page, "tags.`kernelsearch.state`")[4:]) == {"pruned", "failed"}
    assert set(column(page, "tags.`study`")) == {f"{study.name}-{study.read_header().id[:6]}"}


def test_the_link_opens_the_latest_study_and_its_columns_stay(
    study, copy_study, cli, page, free_port, wait_until
):
    namesake, port = copy_study(study.path.parents[1] / "elsewhere" / "latest"), free_port()
    latest = copy_study(study.path.with_name("latest"))
    for other in (study, namesake):
        other.model_file.unlink()
        prepare_leaderboard(other, Address.resolve(None))
    latest.header_file.touch()
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    with cli.start("ui", "--no-browser", "--port", port) as ui:
        try:
            link = ui.stdout.readline().strip()
            assert link.startswith(f"http://127.0.0.1:{port}/#/experiments/1/runs?")
            assert ui.stderr.readline() == "Bringing MLflow up to date with 'latest' ...\n"
            example = ui.stderr.readline().removeprefix("A filter to try: ").strip()
            assert ui.stderr.readline() == "MLflow's UI is running. Press Ctrl-C to stop it.\n"
            page.goto(link)
            check_table(page, latest)
            page.reload()
            check_table(page, latest)
            page.get_by_role("link", name="#4 cauchy").click()
            page.wait_for_url("**/runs/*")
            page.get_by_text("About this run").wait_for()
            page.go_back()
            check_table(page, latest)

            page.locator('.ag-header-cell[col-id="metrics.`C`"]').get_by_text("C").click()
            expected = ["100", "20", "10", "10", "10", "9"]
            wait_until(lambda: column(page, "metrics.`C`") == expected, seconds=60)
            page.get_by_test_id("search-box").fill(example)
            page.keyboard.press("Enter")
            page.get_by_text("3 matching runs").wait_for()
            assert all(f"127.0.0.1:{port}" in url for url in requested)
            assert not psutil.Process(ui.pid).children()
        finally:
            ui.terminate()
        assert ui.communicate(timeout=60)[1] == ""
    assert ui.returncode == 128 + 15


def test_on_another_server_one_button_keeps_the_view(study, page, free_port, running_mlflow):
    study.model_file.unlink()
    # An error is logged with the other sign, and the least comes first.
    header = study.read_header()
    settings = header.settings.model_copy(update={"metric": "log_loss"})
    write_header(study.header_file, replace(header, settings=settings))
    leaderboard = prepare_leaderboard(study, Address.resolve(None))
    with running_mlflow(port := free_port(), "server"):
        page.goto(f"http://127.0.0.1:{port}{leaderboard.path}")
        check_table(page, study, sign=-1)
        page.get_by_role("button", name="Override saved view").click()
        page.get_by_text("Your saved view was overridden").wait_for()
        page.reload()
        check_table(page, study, sign=-1)
