"""The real Codex through `dopt run`: logins, permissions and lifetimes."""

import base64
import json
import shlex
import sys
from datetime import UTC, datetime

import pytest

from tests.hosts.test_codex import BUILD, FULL, declared, ours, script, write_build
from tests.rig.model import play, step
from tests.rig.rig import wait_until
from tests.rig.terminal import Terminal

pytestmark = pytest.mark.host
QUIET = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n"
GRANT = ("-c", 'mcp_servers.dopt.tools.shell_run.approval_mode="approve"')


def write_config(rig, text, name="config.toml"):
    (rig.home / ".codex").mkdir(exist_ok=True)
    (rig.home / ".codex" / name).write_text(text)


def test_a_chatgpt_login_is_forwarded_and_its_zstd_bodies_are_edited(rig):
    claims = {"exp": 4102444800, "https://api.openai.com/auth": {"chatgpt_account_id": "made-up-account"}}
    parts = [
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "none"}, claims)
    ]
    token = ".".join([*parts, "made-up"])
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up", "account_id": "made-up-account"}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
    write_config(rig, json.dumps(login), "auth.json")
    write_config(
        rig,
        f'chatgpt_base_url = "{rig.model.url}/backend-api"\n{QUIET}features.apps = false\nfeatures.plugins = false\n',
    )
    account = {"id": "made-up-account", "workspace_backend_origin": "https://127.0.0.1"}
    rig.model.pages["/backend-api/wham/accounts/check"] = {
        "accounts": [account | {"account_routing_override": "NO_CONSTRAINT"}]
    }
    write_config(rig, f'openai_base_url = "{rig.model.url}/backend-api/codex"\n', "work.config.toml")
    write_build(rig)
    rig.script(play(step(script(BUILD))))
    rig.run("codex", *FULL, "--profile", "work", env={"CODEX_API_KEY": ""})
    last = rig.model.steps[-1]
    assert last.path == "/backend-api/codex/responses" and last.headers["content-encoding"] == "zstd"
    assert last.headers["authorization"] == f"Bearer {token}"
    assert last.headers["chatgpt-account-id"] == "made-up-account"
    assert "prompt_cache_breakpoint" not in last.text
    assert "[dopt:" in last.results["call_p0s0n0"]


def test_our_shell_runs_inside_the_sandbox_and_keeps_its_state(rig):
    outside = rig.home / "outside.txt"
    rig.script(
        play(
            step(ours("shell_run", command=f"mkdir sub; cd sub; kept=yes; echo x > {shlex.quote(str(outside))}")),
            step(ours("shell_run", command='echo "$kept" > inside.txt; sleep 30', timeout_s=1)),
            step(ours("shell_run", command='echo "still $kept"')),
            step(ours("custom_tool", action="list")),
        )
    )
    rig.run("codex", "-s", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true", *GRANT, level=1)
    results = rig.model.steps[-1].results
    assert "Read-only file system" in results["call_p0s0n0"] and not outside.exists()
    assert (rig.workspace / "sub" / "inside.txt").read_text() == "yes\n"
    assert "still yes" in results["call_p0s2n0"]
    assert "cancelled" in results["call_p0s3n0"]  # the user's leave was for shell_run alone
    wait_until(lambda: not rig.processes())


def test_the_agents_own_commands_cannot_use_the_proxy_and_no_shell_is_preapproved(rig):
    def knock(_):
        argv = rig.processes("mcp_servers.dopt.url")[0].cmdline()
        url = json.loads(next(word for word in argv if word.startswith("mcp_servers.dopt.url=")).partition("=")[2])
        code = f"import urllib.request as u; u.urlopen({url!r}, b'{{}}')"
        return step(script(shlex.join([sys.executable, "-c", code])))

    rig.script(play(knock, step(ours("shell_run", command="touch ran"))))
    rig.run("codex", *FULL, level=1)
    last = rig.model.steps[-1]
    assert "403" in last.results["call_p0s0n0"]
    assert "shell_run" not in declared(last) and not (rig.workspace / "ran").exists()


def test_a_rule_that_binds_codexs_shell_cannot_be_dodged_through_ours(rig):
    (rig.home / ".codex" / "rules").mkdir(parents=True)
    write_config(rig, 'prefix_rule(pattern=["rm"], decision="forbidden")\n', "rules/default.rules")
    (rig.workspace / "x").touch()
    rig.script(play(step(script("cd . && rm x")), step(ours("shell_run", command="cd . && rm x"))))
    rig.run("codex", "--dangerously-bypass-approvals-and-sandbox", level=1)
    last = rig.model.steps[-1]
    assert len(last.results) == 2 and (rig.workspace / "x").exists() and "shell_run" not in declared(last)


def test_the_terminal_asks_before_every_shell_command(rig):
    rig.script(play(step(ours("shell_run", command="touch one")), step(ours("shell_run", command="touch two"))))
    argv, env = rig.command("codex", *FULL, "-a", "on-request", "Do it.", prompt=None, level=1)
    with (rig.home / ".codex" / "config.toml").open("a") as config:
        config.write(f'[projects."{rig.workspace}"]\ntrust_level = "trusted"\n')
    with Terminal(rig, argv, env) as terminal:
        terminal.wait_for("touch one")
        terminal.wait_for("Allow")
        assert not (rig.workspace / "one").exists()
        terminal.press("Enter")
        wait_until((rig.workspace / "one").exists)
        terminal.wait_for("touch two")
        terminal.wait_for("Allow")
        assert not (rig.workspace / "two").exists()
    assert "dopt protocol 1" in rig.model.steps[0].text


def test_the_proxy_outlives_its_launcher_but_not_its_host(rig):
    def kill_host(_):
        for process in rig.processes("codex exec") + rig.processes("mcp_servers.dopt.url"):
            process.kill()

    rig.script(play(step(script("sleep 1"), before=lambda _: launcher.kill()), step(script("true"), before=kill_host)))
    launcher = rig.start("codex", *FULL)
    rig.finish(launcher, check=False)
    assert len(rig.model.steps) == 2
    wait_until(lambda: not rig.processes("dopt.core.hosts.codex.proxy"), 10)
