import pytest

from dopt.core.config.model import Config
from dopt.core.memory.notes import Memory


@pytest.fixture
def memory(workspace):
    return Memory(workspace, Config())


@pytest.fixture
def file(workspace):
    return workspace / ".dopt" / "memory.md"


def recalled(memory, text, session="new", first_turn=0, already=()):
    return memory.recall(session, text, first_turn_in_context=first_turn, already=already)
