import time
from pathlib import Path

import pytest

from dopt.core.config.model import Config
from dopt.core.report.spending import spending_report


@pytest.fixture
def report(store):
    return lambda by="host", since=None, **config: spending_report(store, Config(**config), by, since)


@pytest.fixture
def log():
    return Path.home() / ".claude/projects/shop/a.jsonl"


@pytest.fixture
def set_zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()
