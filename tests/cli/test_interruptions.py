import errno
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.faults import kill_and_resume
from kernelsearch._record.folder import StudyFolder
from tests.support import essence, write_table

pytestmark = pytest.mark.usefixtures("workdir", "no_report")
HEART = ("optimize", "--dataset", "heart", "--no-tracking", "--no-baselines", "--kernels", "rbf")
STUDY = StudyFolder(Path("studies/heart"))
# The first config takes milliseconds; each fit of the second takes seconds, up to the step cap.
QUICK_THEN_ENDLESS = """
dataset = "noise.csv"
tracking = false
baselines = false
folds = 2
configs = [
    {kernel = "gaussian", gamma = 1, C = 1, scaling = "none"},
    {kernel = "linear", C = 1e12, scaling = "none"},
]
"""


@pytest.fixture
def endless():
    rng = np.random.default_rng(0)
    write_table("noise.csv", rng.normal(size=(3000, 4)), rng.integers(2, size=3000))
    Path("endless.toml").write_text(QUICK_THEN_ENDLESS)
    return StudyFolder(Path("studies/noise"))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_inside_a_long_fit_gives_the_results_so_far(
    cli, endless, wait_until, signal_number
):
    process = cli.start("optimize", "endless.toml", "--json")
    wait_until(endless.journal().read)

    assert "Another process is running the study 'noise'" in cli.error("optimize", "endless.toml")
    process.send_signal(signal_number)
    output, errors = process.communicate(timeout=60)

    assert process.returncode == 128 + signal_number
    assert json.loads(output)["trials"] == {"complete": 1, "pruned": 0, "failed": 0}
    assert "The same command resumes" in errors
    assert "Traceback" not in errors


def test_a_timeout_gives_the_results_so_far_and_the_study_resumes(cli):
    cli(*HEART, "--trials", 1)
    stopped = cli(*HEART, "--trials", 10**6, "--timeout", 0.5, "--json")
    n_done = len(STUDY.journal().read())

    assert sum(json.loads(stopped.stdout)["trials"].values()) == n_done
    assert "Time ran out" in stopped.stderr
    assert sum(cli.json(*HEART, "--trials", n_done + 10)["trials"].values()) == n_done + 10


def test_a_torn_journal_line_costs_only_its_own_trial(cli):
    cli(*HEART, "--trials", 12)
    whole = essence(STUDY.journal().read())
    STUDY.journal().path.write_bytes(STUDY.journal().path.read_bytes()[:-40])

    assert sum(cli.json("show", "heart")["trials"].values()) == 11
    cli(*HEART, "--trials", 12)
    assert essence(STUDY.journal().read()) == whole


@pytest.mark.parametrize("n_good_writes", [0, 1, 6, 14, 17])
def test_a_full_disk_is_named_and_the_same_command_resumes(cli, monkeypatch, n_good_writes):
    writes = iter(range(n_good_writes))

    def fill_up(descriptor):
        if next(writes, None) is None:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        assert "No space left on device" in cli.error(*HEART, "--trials", 12)

    assert cli.json(*HEART, "--trials", 12)["study"] == "heart"
    assert sorted(trial.number for trial in STUDY.journal().read()) == list(range(12))
    assert not list(STUDY.path.glob("*.partial"))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("study.json", lambda b: b[:50], "study.json' is damaged"),
        (
            "study.json",
            lambda b: re.sub(rb'"format": \d+', b'"format": 99', b),
            "newer kernelsearch",
        ),
        ("trials.jsonl", lambda b: b"{\n" + b, "Line 1 of"),
        ("results.json", lambda b: b"[]", "results.json' is damaged"),
    ],
)
def test_a_damaged_or_newer_study_is_named_and_left_alone(cli, name, damage, message):
    cli(*HEART, "--trials", 2)
    damaged = damage((STUDY.path / name).read_bytes())
    (STUDY.path / name).write_bytes(damaged)

    assert message in cli.error("show", "heart")
    assert (STUDY.path / name).read_bytes() == damaged


def test_damaged_data_is_read_again_from_its_source(cli):
    expected = cli.json(*HEART, "--trials", 2)
    STUDY.data_file.write_bytes(STUDY.data_file.read_bytes()[:-500])

    shown = cli("show", "heart", "--json")

    assert "data.npz' is damaged" in shown.stderr
    assert json.loads(shown.stdout) == expected


@pytest.mark.parametrize("redirection", ["2>&1 | head -1", ">&-"])
def test_a_study_is_finished_though_nobody_reads_its_output(redirection):
    command = [sys.executable, "-m", "kernelsearch", *HEART, "--trials", "2"]
    shell = ["bash", "-o", "pipefail", "-c", f'"$@" {redirection}', "bash", *command]

    done = subprocess.run(shell, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    assert STUDY.model_file.is_file()
    assert "</html>" in STUDY.report_file.read_text(encoding="utf-8")


def test_a_search_that_is_killed_again_and_again_ends_like_an_undisturbed_one(workdir):
    outcome = kill_and_resume(workdir, n_kills=3, n_trials=60, dataset="heart")
    assert outcome.faults == []
    assert outcome.kills.total() == 3
