import os

import pytest
from hypothesis import settings

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.store.database import Store, store_path

os.environ.pop("PYTEST_ADDOPTS", None)  # it is for this run, and not for those that tests make for their output

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests under these paths start processes or draw the dashboard. Elsewhere, mark a test `slow` if it takes a second.
SLOW_PATHS = (
    "tests/core/attach/",
    "tests/core/cli/",
    "tests/core/demo/",
    "tests/core/engine/test_failures.py",
    "tests/core/hosts/",
    "tests/core/servers/",
    "tests/core/tools/",
    "tests/core/views/",
    "tests/hosts/",
    "tests/test_harness_example.py",
    "tests/test_packaging.py",
    "tests/tui/",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW_PATHS) or item.get_closest_marker("host"):
            item.add_marker(pytest.mark.slow)
        rerun = item.get_closest_marker("flaky")
        if rerun and not rerun.kwargs.get("reason"):
            raise pytest.UsageError(f'{item.nodeid}: a rerun can hide a race, so say why: flaky(reruns=1, reason="…")')


@pytest.fixture(autouse=True)
def dopt_home(tmp_path, monkeypatch):
    """Each test has its own empty home, for dopt and for the hosts whose logs it looks for."""
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("DOPT_HOME", str(tmp_path / "dopt"))
    for name in (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "DSH_HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "OPENCODE_DB",
        "PI_CODING_AGENT_DIR",
        "NO_COLOR",
    ):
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
