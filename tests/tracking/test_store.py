import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import write_header
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.store import open_store


def test_an_older_database_is_left_as_it_is(study, workdir):
    database = workdir / "mlflow.db"
    # A missing table is what makes MLflow migrate without asking.
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("DROP TABLE logged_model_tags")
        connection.execute("UPDATE alembic_version SET version_num = '0584bdc529eb'")
    before = database.read_bytes()

    with pytest.raises(KernelSearchError, match="mlflow db upgrade"):
        open_store(Address.resolve(None))
    assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("scheme", "module", "package"),
    [
        ("postgresql", "psycopg", "psycopg[binary]"),
        ("postgresql+psycopg2", "psycopg2", "psycopg2-binary"),
        ("mysql", "MySQLdb", "mysqlclient"),
        ("mysql+pymysql", "pymysql", "pymysql"),
        ("mssql", "pyodbc", "pyodbc"),
    ],
)
def test_a_missing_driver_is_named(study, cli, monkeypatch, free_port, scheme, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    uri = f"{scheme}://alice:swordfish@127.0.0.1:{free_port()}/runs"
    message = cli.error("ui", "--tracking-uri", uri, "--port", free_port())
    assert f'pip install "{package}"' in message
    assert "swordfish" not in message


def test_an_old_file_store_is_named_and_left_alone(workdir):
    old = workdir / "mlruns" / "0" / "meta.yaml"
    old.parent.mkdir(parents=True)
    old.write_text("name: Default")

    for uri in ("mlruns", (workdir / "mlruns").as_uri()):
        with pytest.raises(KernelSearchError, match="migrate-filestore"):
            open_store(Address.resolve(uri))
    with pytest.warns(KernelSearchWarning, match="older MLflow"):
        client = open_store(Address.resolve(None))
    assert [experiment.name for experiment in client.search_experiments()] == ["Default"]
    assert old.read_text() == "name: Default"


def test_odd_characters_and_a_moved_folder(
    tmp_path, monkeypatch, copy_study, empty_database, store_at, log
):
    import mlflow

    old, new = tmp_path / "a%20b? 'c' \"d\" #é", tmp_path / "100% new;@"
    name = "naïve (v2), a=b"
    folder = copy_study(old / name)
    write_header(folder.header_file, replace(folder.read_header(), dataset_name="it's 50%/[x]"))
    shutil.copy(empty_database, old)
    monkeypatch.chdir(old)
    uri = log(folder)
    assert uri == "models:/naïve--v2---a-b/1"

    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(old.rename(new))
    moved = StudyFolder(new / name)
    # What a new process would not remember.
    mlflow.set_tracking_uri(None)
    mlflow.tracking._tracking_service.utils._artifact_repos_cache.clear()
    assert log(moved) == uri

    store = store_at(Address.resolve(None).uri)
    parent, _ = store.check(moved)
    assert parent.info.run_name == name
    assert (new / "mlruns" / "1" / parent.info.run_id / "artifacts" / "report.html").is_file()
    assert parent.info.artifact_uri.startswith(new.as_uri())
    assert mlflow.models.get_model_info(uri).run_id == parent.info.run_id
    assert list(tmp_path.iterdir()) == [new]
