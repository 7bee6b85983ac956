"""A whole search, and the whole command, beside the peers. Our times are medians of some runs."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import Any

from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.parallel import CORES
from benchmarks.peers import LiquidSVM, arrays_of, ours
from benchmarks.processes import Usage, measure, optimize
from benchmarks.tables import print_header, print_row

QUICK = {"sets": ["zoo", "100x20", "100x200"], "repeats": 1}
SETS = ("cmc", "segment", "abe", "waveform")
SAMPLES = tuple(f"{name}:300" for name in SETS)
WIDTHS = ("800x20", "800x2000")

# Times a search on the set of that name.
Timer = Callable[[str], Usage]


def _search(name: str, dataset: str, n_runs: int = 1, checkout: Path | None = None) -> Usage:
    usage = measure("-m", "benchmarks.peers", name, dataset, n_runs, checkout=checkout)
    return usage._replace(**json.loads(usage.output.splitlines()[-1]))


def _print_searches(
    title: str, sets: Sequence[str], our_timer: Timer, peers: dict[str, Timer]
) -> None:
    print_header(title, "Data", "`KernelSearchCV`", *peers)
    ratios = []
    for name in sets:
        our, others = our_timer(name), [timer(name) for timer in peers.values()]
        ratios.append([other.seconds / our.seconds for other in others])
        cells = [f"{o.seconds:.2f} s ({o.seconds / our.seconds:.2f}×), {o.peak}" for o in others]
        print_row(name, f"{our.seconds:.2f} s, {our.peak}", *cells)
    means = map(geometric_mean, zip(*ratios, strict=True))
    print_row("Geometric mean", "", *(f"**{ratio:.2f}×**" for ratio in means))


def _print_widths(sets: Sequence[str], our_timer: Timer) -> None:
    print_header("Wide data", "Rows × columns", "Time", "÷ the first", "CPU time", "Peak memory")
    first = None
    for name in sets:
        usage = our_timer(name)
        first = first or usage
        ratio = f"**{usage.seconds / first.seconds:.1f}×**"
        times = f"{usage.seconds:.2f} s", ratio, f"{usage.cpu_seconds:.2f} s"
        print_row(name.replace("x", " × "), *times, usage.peak)


def _held_out(search: Callable[..., Any], name: str) -> tuple[float, float]:
    """Return the CPU time of a search on four fifths of the rows, and its accuracy on the rest."""
    X, y = arrays_of(name)
    X, unseen, y, truth = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    with threadpool_limits(1):
        started = time.process_time()
        model = search(X, y)
        return time.process_time() - started, float((model.predict(unseen) == truth).mean())


def _print_liquid(sets: Sequence[str]) -> None:
    searches = partial(ours, n_jobs=1), LiquidSVM
    for search in searches:
        _held_out(search, "heart")  # This pays for the imports.
    print_header(
        "One search on one thread: CPU time, and accuracy on a held-out fifth",
        *("Data", "`KernelSearchCV`", "liquidSVM", "Its time ÷ ours", "Our lead, points"),
    )
    ratios, leads = [], []
    for name in sets:
        (our_seconds, our_score), (seconds, score) = results = [
            _held_out(s, name) for s in searches
        ]
        ratios.append(seconds / our_seconds)
        leads.append(100 * (our_score - score))
        cells = ["{:.2f} s, {:.1%}".format(*result) for result in results]
        print_row(name, *cells, f"{ratios[-1]:.2f}×", f"{leads[-1]:+z.1f}")
    means = f"**{geometric_mean(ratios):.2f}×**", f"**{mean(leads):+z.1f}**"
    print_row("Mean (geometric for time)", "", "", *means)


def _print_commands(name: str, n_runs: int, checkout: Path | None) -> None:
    versions = {"This version": None} | ({"The other checkout": checkout} if checkout else {})
    print_header(f"The whole command on {name}", "Command", *versions)
    for options in ([], ["--no-tracking"]):
        cells = []
        for folder in versions.values():
            runs = [optimize("--dataset", name, *options, checkout=folder) for _ in range(n_runs)]
            cells.append(f"{median(run.seconds for run in runs):.1f} s, {runs[-1].peak}")
        print_row(f"`{' '.join(['optimize', *options])}`", *cells)


def run(
    sets: Sequence[str] = (*SETS, *SAMPLES, *WIDTHS),
    repeats: int = 3,
    checkout: Path | None = None,
    slow_peers: bool = False,
) -> None:
    our_timer = partial(_search, "ours", n_runs=repeats)
    peers: dict[str, Timer] = {"`GridSearchCV`": partial(_search, "grid")}
    if slow_peers:
        peers["Optuna script"] = partial(_search, "optuna_script")
    if slow_peers and find_spec("sklearnex"):
        peers["Grid on intelex"] = partial(_search, "intel_grid")
    if checkout:
        peers = {"The other checkout": partial(our_timer, checkout=checkout)} | peers

    generated = [name for name in sets if name[0].isdigit()]
    samples = [name for name in sets if ":" in name]
    whole = [name for name in sets if name not in generated + samples]
    if whole:
        _print_searches(f"One search on {CORES} cores", whole, our_timer, peers)
    if samples:
        _print_searches(f"One search on {CORES} cores, on few rows", samples, our_timer, peers)
    if generated:
        _print_widths(generated, our_timer)
    if whole and find_spec("liquidSVM"):
        _print_liquid(whole)
    if whole:
        _print_commands(whole[0], repeats, checkout)
