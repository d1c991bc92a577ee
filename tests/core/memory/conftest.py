import subprocess

import pytest

from dopt.core.config.model import Config
from dopt.core.memory.notes import Memory

FACT, QUESTION = "The staging database listens on port 5433", "which port does the staging database use?"


@pytest.fixture
def memory(workspace):
    return Memory(workspace, Config())


@pytest.fixture
def file(memory):
    return memory.path


def texts(memory, query=""):
    return [note.text for note in memory.search(query, 1000)]


def git(folder, *words):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def recalled(memory, text, session="new", first_turn=0, already=()):
    return memory.recall(session, text, first_turn_in_context=first_turn, already=already)
