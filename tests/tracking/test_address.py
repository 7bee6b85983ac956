import string

from hypothesis import given
from hypothesis import strategies as st

from kernelsearch._tracking.address import Address
from kernelsearch._tracking.environment import mlflow_environment


def test_the_flag_wins_over_the_variable_and_that_over_the_default(workdir, monkeypatch):
    assert Address.resolve(None).database == workdir / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///runs/other.db")
    assert Address.resolve(None).database == workdir / "runs" / "other.db"
    assert Address.resolve("http://127.0.0.1:1").database is None


@given(st.sampled_from(["http", "postgresql+psycopg2"]), st.text(string.printable))
def test_no_password_is_shown(scheme, odd):
    address = Address.resolve(f"{scheme}://alice:hunter{odd}swordfish@127.0.0.1/runs?key=sesame")
    assert str(address) == f"{scheme}://127.0.0.1/runs"
    shown = repr(address) + address.explain(ValueError(f"Cannot parse {address.uri[5:]}"))
    assert not any(secret in shown for secret in ("alice", "hunter", "swordfish", "sesame"))


def test_telemetry_is_off_unless_the_user_turned_it_on(monkeypatch):
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    assert mlflow_environment()["MLFLOW_DISABLE_TELEMETRY"] == "true"
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    assert mlflow_environment()["MLFLOW_DISABLE_TELEMETRY"] == "false"
