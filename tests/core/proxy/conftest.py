import pytest

from tests.core.proxy.stage import staged


@pytest.fixture
async def stage(tmp_path, workspace):
    async with staged(tmp_path / "run") as made:
        yield made
