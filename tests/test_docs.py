"""The examples in the docs, run as they stand."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from kernelsearch import load_model

ROOT = Path(__file__).parents[1]


def blocks(page):
    return re.findall(r"```(python|sh)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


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
            for line in code.splitlines():
                cli(*line.removeprefix("kernelsearch ").split())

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


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {file}#{anchor}"
