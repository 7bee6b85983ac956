"""A whole search, and the whole command, beside the peers."""

from importlib.util import find_spec
from statistics import geometric_mean, median

from benchmarks.peers import CORES
from benchmarks.processes import Usage, measure, optimize
from benchmarks.tables import print_header, print_row

SETS = ("cmc", "segment", "abe", "waveform")
# Our runs are short enough for noise to matter, so we take a median.
_OUR_RUNS = 3


def _search(name: str, dataset: str, n_runs: int = 1) -> Usage:
    runs = [measure("-m", "benchmarks.peers", name, dataset) for _ in range(n_runs)]
    return runs[0]._replace(seconds=median(float(run.output.split()[-1]) for run in runs))


def run(quick: bool) -> None:
    peers = {"`GridSearchCV`": "grid", "Optuna script": "optuna_script"}
    if find_spec("sklearnex"):
        peers["Grid on intelex"] = "intel_grid"
    names = ("heart",) if quick else SETS
    print_header(f"One search on {CORES} cores", "Data", "`KernelSearchCV`", *peers)
    ratios, grid_seconds = [], {}
    for name in names:
        our = _search("ours", name, 1 if quick else _OUR_RUNS)
        others = [_search(peer, name) for peer in peers.values()]
        ratios.append([other.seconds / our.seconds for other in others])
        grid_seconds[name] = others[0].seconds
        cells = [f"{o.seconds:.1f} s ({o.seconds / our.seconds:.1f}×), {o.peak}" for o in others]
        print_row(name, f"{our.seconds:.2f} s, {our.peak}", *cells)
    print_row(
        "Geometric mean", "", *(f"**{geometric_mean(r):.1f}×**" for r in zip(*ratios, strict=True))
    )

    print_header(
        f"The whole command on {names[0]}", "Command", "Time", "Grid ÷ that", "Peak memory"
    )
    for options in ([], ["--no-tracking"]):
        runs = [
            optimize("--dataset", names[0], "--jobs", CORES, *options)
            for _ in range(1 if quick else _OUR_RUNS)
        ]
        seconds = median(run.seconds for run in runs)
        ratio = grid_seconds[names[0]] / seconds
        print_row(
            f"`{' '.join(['optimize', *options])}`",
            f"{seconds:.1f} s",
            f"{ratio:.1f}×",
            runs[0].peak,
        )
