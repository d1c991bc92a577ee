import pytest

from tests.rig.model import Model


@pytest.fixture
def model():
    made = Model()
    yield made
    made.close()
    assert made.errors == []
