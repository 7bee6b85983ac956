import io
import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

import kernelsearch
from kernelsearch._errors import KernelSearchWarning

ROWS = {
    "extra": [1, 2, 3, 4],
    "site": ["2", "1", None, "9"],
    "colour": ["grün", "unseen", None, "red"],
    "length (cm)": [0.0, 0.0, None, 1.5],
}
ALONE_AND_THEN_BESIDE_THE_PACKAGE = """
import builtins, json, sys, mlflow, pandas

def record(name, globals=None, *more, original=builtins.__import__, **options):
    if (globals or {}).get("__name__", "").startswith("kernelsearch_"):
        imported.add(name.partition(".")[0])
    return original(name, globals, *more, **options)

builtins.__import__, imported = record, set()
saved, rows = sys.argv[1], pandas.DataFrame(json.loads(sys.argv[2]))
sys.modules["kernelsearch"] = None  # As if it were not installed.
labels = mlflow.pyfunc.load_model(saved).predict(rows)
libraries = [name for name in imported - sys.stdlib_module_names if "kernelsearch" not in name]

del sys.modules["kernelsearch"]
import kernelsearch
assert len(kernelsearch.load_dataset("zoo")[1]) == 101
print(json.dumps([kernelsearch.__file__, labels.tolist(), libraries]))
"""


def test_the_model_has_its_own_code_which_hides_nothing(study, store, log):
    import mlflow

    saved = Path(mlflow.artifacts.download_artifacts(log(study), dst_path="download")).resolve()

    suffixes = {path.suffix for path in saved.rglob("*") if path.is_file()}
    assert {".py", ".npz"} <= suffixes
    assert not suffixes & {".pkl", ".gz", ".pyc", ".nbc", ".nbi"}
    pins = (saved / "requirements.txt").read_text().split()
    assert all("==" in pin and "kernelsearch" not in pin for pin in pins)
    assert mlflow.models.Model.load(saved).signature.outputs.inputs[0].type.name == "string"
    command = [sys.executable, "-c", ALONE_AND_THEN_BESIDE_THE_PACKAGE, saved, json.dumps(ROWS)]
    source, labels, libraries = json.loads(subprocess.check_output(command))
    assert source == kernelsearch.__file__
    assert {pin.partition("==")[0] for pin in pins} == {"mlflow", *libraries}
    assert labels == kernelsearch.load_model(study.model_file).predict(pd.DataFrame(ROWS)).tolist()
    assert len(set(labels)) == 2


def write_untidy_table(path):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "wing  span": rng.normal(size=80).round(3),
            " eggs": rng.integers(0, 9, 80),
            "ringed": rng.random(80) < 0.5,
            "zone": rng.choice(["007", "12", "3"], 80),
            "nest": rng.choice(["tree", "cliff", None], 80),
        }
    )
    signs = table["wing  span"] > 0, table[" eggs"] > 4, table["ringed"], table["zone"] == "007"
    table["class"] = np.where(np.sum([*signs, table["nest"] == "tree"], axis=0) > 2, "gull", "tern")
    table["wing  span"] = table["wing  span"].astype(object).mask(table.index % 9 == 0, "?")
    table.to_csv(path, index=False)


def test_its_training_file_gets_the_labels_of_predict_however_it_is_sent(
    store, cli, no_report, free_port, running_mlflow
):
    import mlflow

    write_untidy_table("birds.csv")
    options = "--study", "birds", "--categorical", "zone", "--kernels", "gaussian"
    cli("sweep", "--dataset", "birds.csv", *options, "--gamma", 0.1, "--C", 10)
    expected = list(
        pd.read_csv(io.StringIO(cli("predict", "birds", "birds.csv").stdout)).prediction
    )
    assert set(expected) == {"gull", "tern"}
    frame = pd.read_csv("birds.csv")
    assert (frame[" eggs"].dtype, frame["ringed"].dtype) == (np.int64, bool)

    mlflow.set_tracking_uri(store.uri)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*categories that training lacked")
        model = mlflow.pyfunc.load_model("models:/birds/latest")
        for rows in (frame, frame.astype("category"), frame.convert_dtypes(), frame.iloc[:, ::-1]):
            assert list(model.predict(rows)) == expected

    port = free_port()
    url = f"http://127.0.0.1:{port}/invocations"
    with running_mlflow(port, "models", "serve", "-m", "models:/birds/1", "--env-manager", "local"):
        csv = Path("birds.csv").read_bytes()
        answer = requests.post(url, csv, headers={"Content-Type": "text/csv"})
        assert answer.json() == {"predictions": expected}
        for rows in (frame, pd.read_csv("birds.csv", na_values="?")):
            records = json.loads(rows.to_json(orient="records"))
            for request in (
                {"dataframe_records": records},
                {"dataframe_split": json.loads(rows.to_json(orient="split"))},
                {"instances": records},
                {"inputs": records},
                {"inputs": {name: [record[name] for record in records] for name in rows}},
            ):
                assert requests.post(url, json=request).json() == {"predictions": expected}
            assert requests.post(url, json={"inputs": records[0]}).json() == {
                "predictions": expected[:1]
            }
        refusal = requests.post(url, json={"dataframe_records": [{"eggs": 1}]})
        assert refusal.status_code == 400
        assert "missing: 'wing span'" in refusal.json()["message"]


def test_a_store_that_takes_no_models_still_gets_the_trials(study, store, log, monkeypatch):
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException
    from mlflow.protos.databricks_pb2 import ENDPOINT_NOT_FOUND

    def as_mlflow_2_answers(*arguments):
        raise MlflowException("404", ENDPOINT_NOT_FOUND)

    monkeypatch.setattr(MlflowClient, "search_logged_models", as_mlflow_2_answers)
    with pytest.warns(KernelSearchWarning, match="takes no models"):
        assert log(study) is None
    store.check(study)
