import json
import stat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dopt.core.base.errors import DoptError
from dopt.core.tools import schemas
from dopt.core.tools.custom import INDEX_CHARS, CustomTools

WHO = {"type": "object", "properties": {"who": {"type": "string"}}}
FILE = {"description": "打招呼", "parameters": WHO, "command": "echo {{who}}"}


@pytest.fixture
def folder(dopt_home):
    (dopt_home / "tools").mkdir(parents=True)
    return dopt_home / "tools"


def save(agent, **fields):
    return agent.call("custom_tool", action="save", **{"name": "greet"} | FILE | fields)


def test_a_saved_tool_runs_at_once_in_the_agents_shell(either):
    assert not save(either, command='echo "$greeting {{who}}"').is_error
    either.run("greeting=hi", pwsh="$greeting = 'hi'")
    reply = either.call("custom_tool", action="run", name="greet", arguments={"who": "$(ls) 世界"})
    assert reply.text == "hi $(ls) 世界\n"
    assert reply.ran == either.toolbox.command("greet", {"who": "$(ls) 世界"})
    assert either.call("greet", who="you").text == "hi you\n"


def test_save_list_show_and_remove(agent, folder):
    assert save(agent).text.startswith("Saved greet(who)")
    assert save(agent).text.startswith("Replaced")
    assert {file.name: stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {
        "greet.json": 0o600,
        "greet.md": 0o600,
    }
    assert agent.call("custom_tool", action="list").text == "greet(who): 打招呼"
    assert agent.call("custom_tool", action="show", name="greet").text == (folder / "greet.md").read_text()
    assert CustomTools(folder).index() == "Saved for custom_tool run: greet(who)"
    agent.call("custom_tool", action="remove", name="greet")
    assert (list(folder.iterdir()), CustomTools(folder).index()) == ([], "")
    assert "no custom tool 'greet'" in agent.call("greet").text


@pytest.mark.parametrize(
    "name", ["../out", "/tmp/out", "a/b", "a\\b", "..", ".hidden", "a.json", "a\0", "NUL", "x" * 49]
)
def test_a_name_cannot_leave_its_folder(agent, folder, name):
    (folder.parent / "out.json").write_text(json.dumps(FILE))
    assert "is no name for a tool" in save(agent, name=name).text
    for action in ("show", "run", "remove"):
        assert agent.call("custom_tool", action=action, name=name, arguments={"who": "x"}).is_error
    assert json.loads((folder.parent / "out.json").read_text()) == FILE and not list(folder.iterdir())


@pytest.mark.parametrize("name", ["shell_run", "recover", "Bash", "apply_patch", "WebFetch", "mcp__x__y", "special"])
def test_the_hosts_names_and_ours_are_reserved(agent, name):
    assert "Choose another" in save(agent.but(host_tools=frozenset({"Special"})), name=name).text


@pytest.mark.parametrize(
    ("fields", "hint"),
    [
        ({"command": "echo {{who}} {{whom}}"}, "does not declare"),
        ({"command": "echo $who"}, "never uses the parameter who"),
        ({"command": "echo `echo {{who}}`"}, "backticks"),
        ({"command": " "}, "not empty"),
        ({"parameters": {"who": {"type": "text"}}}, "no JSON schema"),
        ({"parameters": {"who": {"type": "string", "pattern": "("}}}, "no JSON schema"),
        ({"parameters": {"who": {"$ref": "other.json"}}}, "may not use $ref"),
        ({"parameters": {"who": {"type": "string", "default": 1}}}, "default"),
        ({"parameters": {"properties": ["who"]}}, "must be like"),
        ({"name": "GREET"}, "only by case"),
    ],
)
def test_a_bad_tool_is_refused_and_the_old_one_kept(agent, fields, hint):
    save(agent)
    reply = save(agent, **fields)
    assert reply.is_error and hint in reply.text
    assert agent.call("greet", who="you").text == "you\n"


def test_values_follow_the_schema(agent):
    kinds = {"who": {"type": "string", "pattern": "^[a-z]*$"}, "times": {"type": "integer", "default": 2}}
    save(agent, parameters=json.dumps(kinds), command="echo ={{who}} $(({{times}} + 1))")
    assert agent.call("greet", who="").text == "= 3\n"
    assert agent.call("greet", who="a", times=4.0).text == "=a 5\n"
    for values, hint in [
        ({}, "'who' is a required"),
        ({"who": None}, "'who' is a required"),
        ({"who": "A"}, "does not match"),
        ({"who": "a", "times": "x"}, "times: 'x' is not of type 'integer'"),
        ({"who": "a", "whom": "b"}, "It takes: who, times"),
    ]:
        reply = agent.call("greet", **values)
        assert reply.is_error and not reply.ran and hint in reply.text


def test_a_pattern_that_never_ends_does_not_hold_dopt(agent, monkeypatch):
    monkeypatch.setattr(schemas, "_PATTERN_S", 0.3)
    save(agent, parameters={"who": {"type": "string", "pattern": "^(a+)+$"}})
    assert "takes too long" in agent.call("greet", who="a" * 60 + "!").text


def test_a_run_takes_a_timeout(agent):
    save(agent, command="sleep {{who}}")
    reply = agent.call("custom_tool", action="run", name="greet", arguments={"who": "99"}, timeout_s=0.1)
    assert "timed out after 0.1 s" in reply.text


def test_a_tool_of_the_other_shell_does_not_run(new_agent):
    save(new_agent("pwsh"))
    assert "was written for pwsh" in new_agent("bash").call("greet", who="you").text


def test_only_the_approved_command_runs(agent, folder, workspace):
    save(agent, command="touch {{who}}")
    approved = agent.but(approved=agent.toolbox.command("greet", {"who": "a"}))
    assert approved.caller.approved == "touch a" and not approved.call("greet", who="a").is_error
    (folder / "greet.json").write_text(json.dumps(FILE | {"command": "rm {{who}}"}))
    assert "not the one that the host approved" in approved.call("greet", who="a").text
    assert approved.run("rm a").is_error and (workspace / "a").exists()


def test_where_no_shell_is_allowed_nothing_runs(new_agent, workspace):
    save(new_agent(), command="touch {{who}}")
    for agent in (new_agent().but(shell=False), new_agent("off")):
        assert "not allowed" in agent.run("touch a").text
        assert "not allowed" in agent.call("greet", who="a").text
    assert not list(workspace.iterdir())


def test_the_host_learns_which_calls_run_a_command(agent):
    save(agent)
    command = agent.toolbox.command
    assert command("shell_run", {"command": "cd . && rm x"}) == "cd . && rm x"
    assert command("custom_tool", {"action": "run", "name": "greet", "arguments": '{"who": "a b"}'}) == "echo 'a b'"
    assert [command(tool, {"action": "list"}) for tool in ("custom_tool", "claim", "shell_reset")] == [None] * 3
    with pytest.raises(DoptError, match="required"):
        command("greet", {})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_loads(agent, folder, encoding):
    text = json.dumps(FILE, ensure_ascii=False, indent=1)
    (folder / "greet.json").write_text(text, encoding=encoding, newline="\r\n")
    assert agent.call("greet", who="you").text == "you\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"command": "ls",}', "line 1 column"),
        (b"[]", "one JSON object"),
        (b"{}", "command"),
        (b'"\xb4\xf2"', "UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_the_others_load(agent, folder, data, cause):
    save(agent)
    (folder / "broken.json").write_bytes(data)
    tools = CustomTools(folder)
    [problem] = tools.problems()
    assert "broken.json" in problem and cause in problem
    assert [tool.name for tool in tools.all()] == ["greet"]
    tools.remove("broken")
    assert tools.problems() == []


def test_the_index_stays_one_short_line(folder):
    for number in range(200):
        (folder / f"tool{number}.json").write_text(json.dumps(FILE))
    index = CustomTools(folder).index()
    assert len(index) < INDEX_CHARS + 50 and "\n" not in index and index.endswith("more (list)")


WORDS = st.sampled_from(
    ["who", "type", "string", "object", "integer", "properties", "required", "default", "items", "enum"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | WORDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(JSON, JSON)
def test_any_schema_and_value_give_a_command_or_a_clear_error(agent, folder, kind, value):
    (folder / "greet.json").write_text(json.dumps(FILE | {"parameters": {"who": kind}}))
    try:
        assert agent.toolbox.command("greet", {"who": value}).startswith("echo ")
    except DoptError as error:
        assert str(error)
