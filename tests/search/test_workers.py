import gc
import threading
import weakref
from contextlib import closing
from types import SimpleNamespace

import pytest

from kernelsearch._engine.search import Search
from kernelsearch._engine.watch import Observer, Watch
from kernelsearch._record.store import MemoryStore
from kernelsearch._search import workers
from tests.support import blobs, config, make_plan


@pytest.fixture
def submit(monkeypatch):
    """Start a job that takes so many seconds, by a clock of its own, and returns its thread."""
    plan, now = make_plan(*blobs()), [0.0]
    monkeypatch.setattr(workers, "time", SimpleNamespace(thread_time=lambda: now[0]))

    def job(_, seconds):
        now[0] += float(seconds)
        return threading.current_thread()

    with closing(workers.Threads(plan.task, plan.toolkit, plan.budget)) as threads:
        yield lambda seconds: threads.submit(job, seconds)


def test_only_jobs_that_have_proved_brief_run_in_the_callers_thread(submit):
    is_here = [
        submit(seconds).result() is threading.current_thread()
        for seconds in [0.001] * 40 + [1.0] * 3
    ]

    assert is_here == [False] * 30 + [True] * 11 + [False] * 2


def test_a_brief_jobs_error_waits_in_its_future_like_any_other(submit):
    for _ in range(40):
        submit(0.001).result()

    assert isinstance(submit("no number").exception(), ValueError)


def test_a_search_frees_its_folds_without_waiting_for_the_garbage_collector():
    gc.disable()
    try:
        with Search(make_plan(*blobs()), MemoryStore(), Watch(Observer())) as search:
            search.fitter.predictors([config()], 0, "Fitting")
        held = weakref.ref(search)
        del search
        assert held() is None
    finally:
        gc.enable()
