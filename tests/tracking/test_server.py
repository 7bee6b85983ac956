import socket

import pytest

from kernelsearch._errors import KernelSearchError
from kernelsearch._tracking import server
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.view import writer_lock


def test_looking_changes_neither_a_running_study_nor_an_ended_one(study, store):
    address = Address.resolve(None)
    study.clear_results()
    with writer_lock(study, address):
        server.prepare_leaderboard(study, address)
    assert store.runs(study) == ([], [])

    server.prepare_leaderboard(study, address)
    parent, _ = store.check(study, "KILLED")
    store.client.set_terminated(parent.info.run_id, "FAILED", end_time=5)
    server.prepare_leaderboard(study, address)
    assert store.check(study, "FAILED")[0].info.end_time == 5


def test_a_taken_port_is_passed_over_unless_it_was_asked_for(monkeypatch, free_port):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken, free = other.getsockname()[1], free_port()
        monkeypatch.setattr(server, "_USUAL_PORTS", [taken, free])
        with server.listen(None) as ours:
            assert ours.getsockname() == ("127.0.0.1", free)
        with pytest.raises(KernelSearchError, match=f"port {taken}.*--port"):
            server.listen(taken)
