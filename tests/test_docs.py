"""The examples in the docs, run as they stand."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from kernelsearch import load_model
from kernelsearch._record.settings import SearchSettings

ROOT = Path(__file__).parents[1]


def blocks(page):
    return re.findall(r"```(python|sh)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_commands(cli, code, *more_for_searches):
    for line in code.splitlines():
        _, command, *arguments = shlex.split(line)
        cli(command, *arguments, *(more_for_searches if command == "optimize" else ()))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def servers():
    started = []
    yield started
    for server in started:
        if server.poll() is None:
            for process in [*server.children(recursive=True), server]:
                process.kill()


def test_from_a_spreadsheet_to_served_predictions(
    cli, workdir, servers, free_port, wait_until, monkeypatch, capsys
):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    port, namespace, answers = free_port(), {}, []

    def ask(request):
        wait_until(lambda: is_listening(port) or servers[0].poll() is not None)
        answer = subprocess.check_output(request, shell=True)
        return json.loads(answer)["predictions"]

    for language, code in blocks("docs/deploy.md"):
        code = code.replace("5001", str(port))
        if language == "python":
            exec(code, namespace)
        elif "models serve" in code:
            servers.append(psutil.Popen(code, shell=True))
        elif code.startswith("curl"):
            answers = ask(request := code)
        else:
            run_commands(cli, code)

    new = pd.read_csv("new-leaves.csv")
    expected = list(load_model("leaves.npz").predict(new))
    records = f'{{"dataframe_records": {new.to_json(orient="records")}}}'
    assert answers == list(namespace["labels"]) == ["alder", "elm"]
    assert ask(f"{request.partition('-d ')[0]} -d '{records}'") == expected
    assert list(pd.read_csv("predictions.csv")["prediction"]) == expected


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, workdir):
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, namespace)
    assert namespace["search"].estimate_["score"] > 0.7


@pytest.mark.usefixtures("workdir", "no_report")
def test_the_recipes_run(cli):
    namespace = {}
    for language, code in blocks("docs/recipes.md"):
        if language == "python":
            exec(code, namespace)
        else:
            run_commands(cli, code, "--no-tracking", "--no-baselines")

    scored, threshold = (
        pd.read_csv("scored.csv", dtype=str),
        cli.json("show", "customers")["threshold"],
    )
    is_likely = scored["probability_yes"].astype(float) >= threshold["probability"]
    assert list(scored["customer_id"]) == list(namespace["table"]["customer_id"][400:])
    assert list(scored["prediction"] == "yes") == list(is_likely)
    assert list(pd.read_csv("out-of-fold.csv")["truth"]) == list(namespace["table"]["left"][:400])


def test_every_key_of_a_study_file_is_described():
    table = (ROOT / "docs/cli.md").read_text("utf-8").partition("| Key |")[2].partition("\n\n")[0]
    described = re.findall(
        r"`(\w+)`", " ".join(row.split("|")[1] for row in table.splitlines()[1:])
    )
    assert sorted(described) == sorted(SearchSettings.model_fields)


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {file}#{anchor}"
