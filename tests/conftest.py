import pytest
from hypothesis import settings

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.store.database import Store, store_path

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """A real host has races of its own, so its tests get one more try. The summary counts each rerun."""
    for item in items:
        if item.get_closest_marker("host"):
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(autouse=True)
def dopt_home(tmp_path, monkeypatch):
    """Each test has its own empty home, for dopt and for the hosts whose logs it looks for."""
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("DOPT_HOME", str(tmp_path / "dopt"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "dopt"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "my project 项目"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def store(dopt_home):
    opened = Store(store_path())
    yield opened
    opened.close()


@pytest.fixture
def make_engine(dopt_home):
    """Engines on the test's store, each with its own connection, as sidecars are."""
    made = []

    def make(**config):
        made.append(Engine(Store(store_path()), Config(**config)))
        return made[-1]

    yield make
    for engine in made:
        engine.close()
        engine.store.close()


@pytest.fixture
def engine(make_engine):
    return make_engine()
