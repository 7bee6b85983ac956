import socket

import psutil
import pytest

from kernelsearch._errors import KernelSearchError
from kernelsearch._tracking import server
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.view import writer_lock


def test_the_link_opens_the_latest_study_as_a_leaderboard(study, copy_study, cli, page, free_port):
    latest, port = copy_study(study.path.with_name("latest")), free_port()
    server.leaderboard_path(study, Address.resolve(None))

    with cli.start("ui", "--no-browser", "--port", port) as ui:
        try:
            link = ui.stdout.readline().strip()
            assert link.startswith(f"http://127.0.0.1:{port}/")
            assert latest.read_header().id in link
            requested = []
            page.on("request", lambda request: requested.append(request.url))
            page.goto(link)
            page.get_by_text("6 matching runs").wait_for(timeout=60_000)

            def column(name):
                cells = page.locator(f'.ag-cell[col-id="{name}"]')
                cells.nth(5).wait_for()
                return cells.all_inner_texts()

            complete = [trial for trial in latest.journal.read() if trial.state == "complete"]
            scores = column("metrics.`cv_score`")
            assert scores[4:] == ["-", "-"]
            assert list(map(float, scores[:4])) == pytest.approx(
                sorted((trial.cv_score for trial in complete), reverse=True)
            )
            bends = map(float, column("metrics.`bend`")[:4])
            assert set(zip(column("params.`kernel`")[:4], bends, strict=True)) == {
                (trial.config.kernel, trial.bend) for trial in complete
            }
            assert all(f"127.0.0.1:{port}" in url for url in requested)
            assert not psutil.Process(ui.pid).children()
        finally:
            ui.terminate()
        assert ui.communicate(timeout=60)[1].splitlines() == [
            "Bringing MLflow up to date with 'latest' ...",
            "MLflow's UI is running. Press Ctrl-C to stop it.",
        ]
    assert ui.returncode == 128 + 15


def test_looking_changes_neither_a_running_study_nor_an_ended_one(study, store):
    address = Address.resolve(None)
    study.clear_results()
    with writer_lock(study, address):
        server.leaderboard_path(study, address)
    assert store.runs(study) == ([], [])

    server.leaderboard_path(study, address)
    parent, _ = store.check(study, "KILLED")
    store.client.set_terminated(parent.info.run_id, "FAILED", end_time=5)
    server.leaderboard_path(study, address)
    assert store.check(study, "FAILED")[0].info.end_time == 5


def test_a_taken_port_is_passed_over_unless_it_was_asked_for(monkeypatch, free_port):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken, free = other.getsockname()[1], free_port()
        monkeypatch.setattr(server, "_USUAL_PORTS", [taken, free])
        with server.listen(None) as ours:
            assert ours.getsockname() == ("127.0.0.1", free)
        with pytest.raises(KernelSearchError, match=f"port {taken}.*--port"):
            server.listen(taken)
