import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.attach.launch import Launch
from dopt.core.base.errors import DoptError
from dopt.core.hosts.codex import config as codex_config
from dopt.core.hosts.codex import launcher as codex
from dopt.core.hosts.codex.config import load_settings, network_variables, parse_arguments

OWN = 'model_provider = "own"\n[model_providers.own]\nbase_url = "http://127.0.0.1:9/own"\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    made = tmp_path / "codex 配置"
    made.mkdir()
    monkeypatch.setenv("CODEX_HOME", str(made))
    monkeypatch.setattr(codex_config, "SYSTEM_CONFIG", tmp_path / "system.toml")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    (made / "config.toml").write_bytes(("\ufeff" + OWN).replace("\n", "\r\n").encode())
    (made / "work.config.toml").write_text('model_providers.own.base_url = "http://127.0.0.1:9/work"')
    return made


def found_by(args, folder):
    arguments = parse_arguments(args)
    return arguments, load_settings(arguments, folder)


@pytest.mark.parametrize(
    ("args", "provider", "url"),
    [
        ("exec task", "own", "/own"),
        ("-pwork", "own", "/work"),
        ("exec --profile=work -c model_providers.own.base_url=http://127.0.0.1:9/flag", "own", "/flag"),
        ('exec -c model_provider="p" --config=model_providers.p={base_url="http://127.0.0.1:9/p"}', "p", "/p"),
        ("-c model_provider=openai -c openai_base_url='http://127.0.0.1:9/o'", "openai", "/o"),
        ("exec --ignore-user-config", "openai", ""),
        ("exec -- -c model_provider=openai", "own", "/own"),
    ],
)
def test_it_finds_the_provider_that_codex_would_use(folder, args, provider, url):
    assert codex.provider_of(*found_by(args.split(), folder)) == (provider, url and f"http://127.0.0.1:9{url}")


@pytest.mark.parametrize(
    ("args", "why"),
    [
        ("--oss", "no base_url"),
        ("--remote unix://", "another process"),
        ("-c model_providers.own.aws={}", "signs"),
        ("-c model_providers.own.base_url=nonsense", "no http"),
        ("-p broken", "broken.config.toml"),
        ("-c mcp_servers.dopt.command=dopt", "MCP server named dopt"),
    ],
)
def test_when_it_cannot_attach_codex_starts_as_it_is_and_the_user_is_told(folder, tmp_path, capsys, args, why):
    (folder / "broken.config.toml").write_text("=")
    with codex.attach(Launch("codex", args.split(), None, tmp_path)) as command:
        assert command.argv == ["codex", *args.split()] and not command.env
    assert why in capsys.readouterr().err


def test_a_proxy_that_fails_to_start_leaves_nothing_pointing_at_it(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("CODEX_CA_CERTIFICATE", str(tmp_path / "missing.pem"))
    before = (folder / "config.toml").read_bytes()
    with codex.attach(Launch("codex", ["exec", "x"], None, tmp_path)) as command:
        assert command.argv == ["codex", "exec", "x"]
    assert "did not start" in capsys.readouterr().err and (folder / "config.toml").read_bytes() == before
    with pytest.raises(DoptError, match="did not start"), codex.probe(Launch("codex", [], None, tmp_path)):
        pass


def test_our_overrides_follow_the_users_and_loopback_skips_the_network_proxy(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "intranet")
    with codex.attach(Launch("codex", ["exec", "-c", "a=1", "--", "task"], None, tmp_path)) as command:
        assert command.argv[:5] == ["codex", "exec", "-c", "a=1", "-c"] and command.argv[-2:] == ["--", "task"]
        assert command.argv[5].startswith('model_providers.own.base_url="http://127.0.0.1:')
        assert command.env == {"NO_PROXY": "intranet,127.0.0.1", "no_proxy": "intranet,127.0.0.1"}
        approved = {word.split(".")[3] for word in command.argv if word.endswith('"approve"')}
        assert approved == {"recover", "claim", "analyst_brief", "shell_reset"}


@pytest.mark.parametrize("args", ["--version", "exec -h", "-c a=1 login", "mcp list"])
def test_a_command_that_starts_no_agent_is_left_alone(folder, tmp_path, args):
    with codex.attach(Launch("codex", args.split(), None, tmp_path)) as command:
        assert command.argv == ["codex", *args.split()] and not command.attaches


@pytest.mark.parametrize(
    ("args", "offered"),
    [
        ("", True),
        ("-m exec", True),
        ("exec", False),
        ("-a never", False),
        ("-c approval_policy=never", False),
        ("exec --yolo", True),
    ],
)
def test_a_shell_is_offered_only_where_it_can_be_approved(folder, args, offered):
    assert codex.can_approve(*found_by(args.split(), folder)) is offered


def test_network_variables_also_come_from_codexs_env_file(folder):
    (folder / ".env").write_text('# HTTP_PROXY=no\nexport HTTPS_PROXY="http://corp:1"\nKEY=secret\n')
    assert network_variables({"no_proxy": "a", "OTHER": "b"}, folder) == {
        "https_proxy": "http://corp:1",
        "no_proxy": "a",
    }


@given(st.lists(st.sampled_from(["-c", "--config", "-m", "--", "-", "exec", "-ca.b=[", "="]) | st.text(max_size=5)))
def test_any_arguments_parse_and_an_added_override_comes_last(args):
    at = parse_arguments(args).overrides_end
    assert parse_arguments([*args[:at], "-c", "ours=1", *args[at:]]).overrides[-1] == "ours=1"
