"""What dopt does for Windows, as far as that can be shown on another system."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from dopt.core.attach import doctor, launch
from dopt.core.attach.shims import direct_argv
from dopt.core.base.errors import DoptError
from dopt.core.config import model
from dopt.core.config.model import Config
from tests.rig.hosts import unavailable

PROMPT = 'is 50% of %PATH% "enough" & why?\nSecond line'
NPM_SCRIPT = 'IF EXIST "%dp0%\\node.exe" (SET "_prog=%dp0%\\node.exe")\r\n"%_prog%"  "%dp0%\\pkg\\host.js" %*\r\n'
PNPM_SCRIPT = '@IF EXIST "%~dp0\\node.exe" (\r\n  "%~dp0\\node.exe"  "%~dp0\\pkg\\host.js" %*\r\n)\r\n'


@pytest.mark.parametrize("shim", [NPM_SCRIPT, PNPM_SCRIPT])
def test_a_prompt_reaches_the_script_behind_a_shim_whole(shim, tmp_path, monkeypatch, capfd):
    if not shutil.which("node"):
        unavailable("node is not installed")
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg/host.js").write_text("console.log(JSON.stringify(process.argv.slice(2)))")
    (tmp_path / "dsh.CMD").write_text(shim)
    monkeypatch.setattr(launch, "find_host", lambda _: str(tmp_path / "dsh.CMD"))
    assert launch.launch("dsh", ["headless", PROMPT]) == 0
    assert json.loads(capfd.readouterr().out)[-1] == PROMPT


def test_the_program_behind_a_shim_is_started_directly(tmp_path):
    (tmp_path / "host.exe").touch()
    (tmp_path / "host.cmd").write_text('@ECHO off\r\n"%dp0%\\host.exe"   %*\r\n')
    assert direct_argv([str(tmp_path / "host.cmd"), PROMPT]) == [str(tmp_path / "host.exe"), PROMPT]


def test_another_batch_file_is_given_only_what_it_cannot_misread(tmp_path):
    (batch := tmp_path / "host.bat").write_text("call something %*")
    assert direct_argv([str(batch), "plain words"]) == [str(batch), "plain words"]
    with pytest.raises(DoptError, match="would misread '&'"):
        direct_argv([str(batch), "this & that"])


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for pwsh is a plain file")
@pytest.mark.parametrize(("programs", "shell", "state"), [(["bash"], None, "notice"), (["pwsh"], "pwsh", "ok")])
def test_the_shell_is_offered_only_if_pwsh_is_there(programs, shell, state, tmp_path, monkeypatch, request):
    for name in programs:
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    monkeypatch.setattr(model, "sys", SimpleNamespace(platform="win32"))
    request.addfinalizer(model._windows_shell.cache_clear)
    assert Config().shell_program == shell
    assert next(each.state for each in doctor.check(["opencode"]) if each.topic == "shell") == state
