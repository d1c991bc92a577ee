import pytest

from tests.core.hosts.codex.proxy.stage import staged


@pytest.fixture
async def stage(tmp_path, workspace):
    async with staged(tmp_path / "run") as made:
        yield made
