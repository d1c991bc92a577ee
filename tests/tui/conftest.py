from contextlib import closing

import pytest

from dopt.core.config.model import Config
from dopt.core.demo import player, script
from dopt.core.engine.engine import Engine
from dopt.core.store.database import Store, store_path
from dopt.core.verbs.scope import Scope
from dopt.tui import words


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    yield
    words.speak("en")


@pytest.fixture
def engine():
    with closing(Store(store_path())) as store, closing(Engine(store, Config())) as made:
        yield made


@pytest.fixture
def agent(engine, workspace):
    """A live session at tier 2, before its first step."""
    return player.start(engine, workspace, "first", "claude")


@pytest.fixture
def busy(agent):
    """The same after one task: results, claims, a shell, a custom tool and notes."""
    list(script.turn(agent, 0))
    return agent


@pytest.fixture
def choices(store, workspace):
    return lambda name=None: Scope(store, Config(), str(workspace), name).choices()
