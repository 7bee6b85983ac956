import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

import kernelsearch

PREDICT = """
import json, sys, mlflow, pandas
model = mlflow.pyfunc.load_model(sys.argv[1])
labels = model.predict(pandas.DataFrame(json.loads(sys.argv[2])))
# Neither pinned nor installed along with MLflow.
assert not {"arff", "clevercsv", "optuna", "python_calamine"} & set(sys.modules)
print(json.dumps([sys.modules["kernelsearch"].__file__, labels.tolist()]))
"""
ROWS = {
    "extra": [1, 2, 3, 4],
    "site": ["2", "1", None, "9"],
    "colour": ["grün", "unseen", None, "red"],
    "length (cm)": [0.0, 0.0, None, 1.5],
}


def test_the_model_predicts_with_its_own_code_and_holds_no_pickle(study, store, log):
    import mlflow

    saved = Path(mlflow.artifacts.download_artifacts(log(study), dst_path="download")).resolve()

    suffixes = {path.suffix for path in saved.rglob("*") if path.is_file()}
    assert {".py", ".npz"} <= suffixes
    assert not suffixes & {".pkl", ".gz", ".pyc", ".nbc", ".nbi"}
    pins = (saved / "requirements.txt").read_text().split()
    assert all("==" in pin and "kernelsearch" not in pin for pin in pins)
    signature = mlflow.models.Model.load(saved).signature
    assert [(column.name, column.type.name) for column in signature.inputs] == [
        *(("length (cm)", "double"), ("colour", "string"), ("site", "string"))
    ]
    output = subprocess.check_output([sys.executable, "-c", PREDICT, saved, json.dumps(ROWS)])
    source, labels = json.loads(output)
    assert Path(source).is_relative_to(saved)
    assert labels == kernelsearch.load_model(study.model_file).predict(pd.DataFrame(ROWS)).tolist()
    assert len(set(labels)) == 2
