"""kernelsearch ui"""

import os

import click

from kernelsearch._cli.options import value
from kernelsearch._console import note


@click.command()
@click.argument("study", required=False)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="The port on 127.0.0.1.  [default: the first free one from 5000]",
)
@value("--tracking-uri", "URI", "MLflow's store.  [default: MLFLOW_TRACKING_URI or mlflow.db]")
@value("--experiment", "NAME", "MLflow's experiment.  [default: the one that the study is in]")
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
def command(
    study: str | None,
    port: int | None,
    tracking_uri: str | None,
    experiment: str | None,
    no_browser: bool,
) -> None:
    """Open a study's leaderboard in MLflow.

    Without STUDY, it is the one that ran last. Trials that MLflow lacks are logged first.
    """
    import webbrowser
    from threading import Thread

    from kernelsearch._record.catalogue import find_study, list_studies
    from kernelsearch._tracking.environment import mlflow_environment

    # Each run of a study rewrites its header.
    by_age = sorted(list_studies(), key=lambda folder: folder.header_file.stat().st_mtime)
    folder = find_study(study or (by_age[-1].name if by_age else ""))
    note(f"Bringing MLflow up to date with {folder.name!r} ...")

    os.environ.update(mlflow_environment())
    from kernelsearch._tracking.address import Address
    from kernelsearch._tracking.server import HOST, listen, load_ui, prepare_leaderboard

    address = Address.resolve(tracking_uri)
    if address.is_server:
        leaderboard = prepare_leaderboard(folder, address, experiment)
        click.echo(str(address).rstrip("/") + leaderboard.path)
        note(f"A filter to try: {leaderboard.example_filter}")
        note('To keep the columns after Back or reload, press "Override saved view" on the page.')
        return
    with listen(port) as socket:
        leaderboard = prepare_leaderboard(folder, address, experiment)
        server = load_ui(address, leaderboard)
        link = f"http://{HOST}:{socket.getsockname()[1]}{leaderboard.path}"
        click.echo(link)
        note(f"A filter to try: {leaderboard.example_filter}")
        note("MLflow's UI is running. Press Ctrl-C to stop it.")
        if not no_browser:
            # With some browsers the call returns only when they are closed.
            Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run([socket])
