import os
import subprocess
import sys
from contextlib import closing

import pytest
from numpy.testing import assert_array_equal

from kernelsearch._search import loop
from kernelsearch._search.adaptive import Adaptive
from tests.support import blobs, essence, make_plan, run, run_trials, waves

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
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


@pytest.mark.parametrize("cell_size", [None, 100], ids=["whole", "cells"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_workers_give_the_trials_and_the_ensemble_of_a_local_run(cluster, task, cell_size):
    X, y = blobs(300) if task == "classification" else waves(300)
    settings = {"task": task, "preset": "best", "cell_size": cell_size, "trials": 8, "folds": 3}

    here, there = (
        run(make_plan(X, y, kernels="gaussian,laplacian", scheduler=address, **settings))
        for address in (None, cluster[0])
    )

    assert essence(there.verdict.trials) == essence(here.verdict.trials)
    assert there.verdict.estimate == here.verdict.estimate
    assert_array_equal(there.model.outputs(X).predictions, here.model.outputs(X).predictions)


def test_a_cluster_that_loses_a_worker_gives_the_trials_of_a_local_run(
    cluster, cli, workdir, no_report
):
    from kernelsearch._search.cluster import Cluster

    address, workers = cluster
    plan, remote = make_plan(*blobs(300), trials=40), []
    strategy = Adaptive(plan.task, plan.space, prune=True, is_guided=False)
    with closing(Cluster(plan.task, plan.toolkit, address)) as pool:
        for trial in loop.run_trials(plan.task, strategy, pool, n_trials=40):
            remote.append(trial)
            if len(remote) == 12:
                workers[0].kill()

    assert workers[0].wait() != 0
    assert essence(remote) == essence(run_trials(plan))

    command = ["optimize", "--dataset", "heart", "--trials", 4, "--no-tracking", "--no-baselines"]
    there = cli.json(*command, "--study", "there", "--scheduler", address)
    assert there["families"] == cli.json(*command, "--study", "here")["families"]


def test_an_unreachable_scheduler_is_a_clear_error_and_leaves_no_study(cli, workdir, free_port):
    address = f"tcp://127.0.0.1:{free_port()}"
    message = cli.error("optimize", "--dataset", "heart", "--scheduler", address)

    assert f"No Dask scheduler answers at {address}" in message
    assert not list(workdir.iterdir())
