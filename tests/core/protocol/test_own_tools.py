import json
import shutil
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from dopt.core.config import model
from dopt.core.config.model import Config
from dopt.core.protocol.own_tools import TIER_TOOLS, tier_definitions
from dopt.core.protocol.tiers import protocol
from dopt.core.tools import arguments


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
@pytest.mark.parametrize(("level", "tokens"), [(1, 581), (2, 646), (3, 779), (4, 799)])
def test_a_tier_keeps_to_its_budget_with_room_for_a_hosts_prefixes(shell, level, tokens):
    sent = protocol(level) + json.dumps(tier_definitions(shell), separators=(",", ":"))
    assert len(sent) / 4 <= tokens - 40


def test_the_schemas_name_the_very_fields_that_the_tools_take():
    models = {
        "shell_run": [arguments.ShellRun],
        "shell_reset": [],
        "claim": [arguments.ClaimAction, arguments.ClaimAdd, arguments.ClaimSettle],
        "custom_tool": [
            arguments.CustomAction,
            arguments.CustomNamed,
            arguments.CustomSave,
            arguments.TimeoutArguments,
        ],
        "analyst_brief": [arguments.BriefArguments],
    }
    assert [tool["name"] for tool in tier_definitions("bash")] == [tool.name for tool in TIER_TOOLS]
    for tool in tier_definitions("bash"):
        Draft202012Validator.check_schema(tool["input_schema"])
        taken = {field for model in models[tool["name"]] for field in model.model_fields}
        assert set(tool["input_schema"]["properties"]) == taken


def test_with_no_shell_only_the_tools_that_need_none_are_offered():
    assert [tool["name"] for tool in tier_definitions(Config(shell="off").shell_program)] == ["claim", "analyst_brief"]


@pytest.mark.parametrize(("platform", "shell"), [("win32", "pwsh"), ("darwin", "bash")])
def test_the_default_shell_follows_the_system(monkeypatch, platform, shell):
    config = Config()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(shutil, "which", lambda name: name)
        model._windows_shell.cache_clear()
        chosen = config.shell_program
    assert chosen == shell


def test_what_status_needs_loads_no_heavy_library():
    code = "import sys; from dopt.core.tools import custom, ledger; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "jsonschema"} & set(loaded)
