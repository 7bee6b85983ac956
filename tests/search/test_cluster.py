import os
import subprocess
import sys
from contextlib import closing

import pytest

from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._search.loop import run_trials
from kernelsearch._search.space import Space
from kernelsearch._search.tpe import Tpe
from tests.support import blobs, essence, make_task, search

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(free_port, tmp_path_factory):
    """A scheduler's address, and the processes of its two workers, in a folder of their own."""
    port, folder = free_port(), tmp_path_factory.mktemp("cluster")
    address, common = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(port), *common]]
    commands += 2 * [["worker", address, "--nthreads", "1", "--no-nanny", *common]]
    # If the killed worker holds a result, the scheduler calls it for this long: by default, 30 s.
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
    options = {"cwd": folder, "env": environment, "stderr": subprocess.DEVNULL}
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command], **options)
        for command in commands
    ]
    try:
        with distributed.Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_trials_of_a_local_run(cluster, cli, workdir):
    from kernelsearch._search.cluster import Cluster

    address, workers = cluster
    task, remote = make_task(*blobs(300)), []
    local = search(task, 40)
    with closing(Cluster(task, address)) as pool:
        for trial in run_trials(task, Tpe(task, Space(FAMILIES), prune=True), pool, n_trials=40):
            remote.append(trial)
            if len(remote) == 12:
                workers[0].kill()

    assert workers[0].wait() != 0
    assert essence(remote) == essence(local)

    command = ["optimize", "--dataset", "heart", "--trials", 4, "--no-tracking"]
    there = cli.json(*command, "--study", "there", "--scheduler", address)
    assert there["families"] == cli.json(*command, "--study", "here")["families"]


def test_an_unreachable_scheduler_is_a_clear_error_and_leaves_no_study(cli, workdir, free_port):
    address = f"tcp://127.0.0.1:{free_port()}"
    message = cli.error("optimize", "--dataset", "heart", "--scheduler", address)

    assert f"No Dask scheduler answers at {address}" in message
    assert not list(workdir.iterdir())
