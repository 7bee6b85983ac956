"""A store in a real PostgreSQL server, which the tests start on loopback."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from kernelsearch._tracking.address import Address
from kernelsearch._tracking.server import prepare_leaderboard
from kernelsearch._tracking.tracker import Tracker

pytestmark = pytest.mark.filterwarnings("error::kernelsearch._errors.KernelSearchWarning")


@pytest.fixture
def postgresql(free_port):
    """The URI of an empty database."""
    pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if found is None:
        pytest.skip("PostgreSQL is not installed")
    # It refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    with TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=ann", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8")
        port = free_port()
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://ann:swordfish@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def test_two_studies_start_on_an_empty_database(postgresql, workdir, copy_study, store_at):
    folders = [copy_study(workdir / name) for name in "ab"]
    trackers = [Tracker(folder, postgresql) for folder in folders]

    assert all(tracker.finish("FINISHED") for tracker in trackers)
    assert [tracker.model_uri for tracker in trackers] == ["models:/a/1", "models:/b/1"]
    store = store_at(postgresql)
    for folder in folders:
        leaderboard = prepare_leaderboard(folder, Address.resolve(postgresql))
        parent, _ = store.check(folder)
        assert parent.info.experiment_id == leaderboard.experiment_id == "1"
        assert len(store.client.search_runs(["1"], leaderboard.example_filter)) == 3
