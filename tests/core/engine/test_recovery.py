import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.store.database import Store
from dopt.core.tools import recover
from tests.harness import Harness, build_log, numbered, source


def recovered(agent, tool="recover", **arguments):
    return agent.ask("call", tool=tool, arguments=arguments)


@pytest.fixture
def agent(engine):
    agent = Harness(engine, workspace="/")
    agent.command("modes memo off")
    agent.use("Bash", build_log(), command="make")
    assert len(agent.last["text"]) < len(build_log()) / 4
    return agent


@pytest.mark.parametrize("tool", ["recover", "mcp__dopt__recover", "dopt_recover"])
def test_what_recover_returns_is_never_shortened(agent, tool):
    text = recovered(agent, tool, id=agent.last["id"])["text"]
    assert text == build_log()
    for call_id in ("passed on", "and again"):
        assert "text" not in agent.ask("result", call_id=call_id, tool=tool, arguments={}, text=text)


@pytest.mark.parametrize(("lines", "wanted"), [("10-12", slice(9, 12)), (5, slice(4, 5)), ("699-", slice(698, None))])
def test_a_range(agent, lines, wanted):
    assert recovered(agent, id="r1", lines=lines)["text"] == "\n".join(build_log().split("\n")[wanted])


@pytest.mark.parametrize(
    ("host", "tool", "wrapper", "row"),
    [
        ("claude", "Read", "{}", "{:6}→{}"),
        ("dsh", "read", "<path>a.py</path>\n<type>file</type>\n<content>\n{}\n\n(End of file)\n</content>", "{}: {}"),
    ],
)
def test_a_range_from_an_outline_gives_that_part_of_the_file(engine, host, tool, wrapper, row):
    agent = Harness(engine, host=host)
    rows = [row.format(number, line) for number, line in enumerate(source(1).split("\n"), 500)]
    call_id = agent.use(tool, wrapper.format("\n".join(rows)), file_path="a.py", offset=500)
    agent.idle(3)
    agent.command("age")
    agent.step()
    assert "516: def parser_1_2(value)" in agent.shown(call_id)
    assert recovered(agent, id="r1", lines="516-523")["text"] == "\n".join(rows[16:24])


def test_a_pattern_gives_numbered_lines_and_alone_searches_the_session(agent):
    assert recovered(agent, id="r1", pattern="undecl.red")["text"] == "351: src/net.c:41:9: error: 'port' undeclared"
    assert recovered(agent, pattern="*** [all")["text"] == "r1:701: make: *** [all] Error 1"
    assert recovered(agent, pattern="compiling")["text"].endswith("narrow the pattern or give lines]")


def test_a_pattern_that_backtracks_for_ever_is_given_up(agent, monkeypatch):
    monkeypatch.setattr(recover, "SEARCH_S", 0.2)
    agent.use("Bash", "a" * 100 + "!", command="make")
    reply = recovered(agent, id=agent.last["id"], pattern="(a|aa)+$")
    assert reply["is_error"]
    assert "simpler pattern" in reply["text"]


@pytest.mark.parametrize("name", ["r999", "nonsense", "r" + "9" * 40, "\ud800"])
def test_an_unknown_id_is_a_final_error(agent, name):
    reply = recovered(agent, id=name)
    assert reply["is_error"]
    assert "Do not retry" in reply["text"]


def test_a_range_past_the_end_names_the_real_one(agent):
    assert "has lines 1-701" in recovered(agent, id="r1", lines="900-950")["text"]


def test_it_works_after_a_restart_on_the_next_day(agent, make_engine, monkeypatch):
    agent.ask("end")
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    agent.resume(make_engine())
    assert recovered(agent, id="r1")["text"] == build_log()


def test_originals_are_open_to_subagents_and_forks_but_to_no_other_session(agent, engine):
    assert not recovered(Harness(engine, "child", parent="s"), id="r1")["is_error"]
    assert not recovered(Harness(engine, "fork", forked_from="s"), id="r1")["is_error"]
    assert recovered(Harness(engine, "stranger", workspace="/"), id="r1")["is_error"]


@pytest.mark.parametrize(("config", "can"), [({}, {"recover": False}), ({"recovery": False}, {})])
def test_without_recover_nothing_is_lossy(make_engine, config, can):
    agent = Harness(make_engine(**config), can=can)
    log = agent.use("Bash", build_log(), command="make")
    reads = [agent.read(seed % 20) for seed in range(40)]
    assert (agent.tools, agent.rewrites) == ([], [])
    assert all(line.split()[1] in agent.shown(log) for line in build_log().split("\n"))
    assert agent.shown(reads[20]) == numbered(source(0))
    assert "elide cannot act" in agent.command("modes")["text"]


def test_recover_stays_while_markers_are_in_the_context(agent):
    agent.command("modes all off")
    agent.idle(1)
    assert agent.tools == ["recover"]


def test_a_result_sent_twice_gets_the_same_answer_and_counts_once(agent):
    again = agent.ask("result", call_id="call-0", tool="Bash", arguments={"command": "make"}, text=build_log())
    assert (again, agent.figures()["results"]) == (agent.last, 1)


def test_a_result_that_comes_too_late_stays_as_it_was_sent(engine):
    agent = Harness(engine)
    fields = {"call_id": "c", "tool": "Bash", "arguments": {"command": "make"}, "text": build_log()}
    assert "text" not in agent.ask("result", deadline=1, **fields)
    assert "text" not in agent.ask("result", **fields)
    assert agent.figures()["removed_chars"] == 0


def test_a_spilled_output_shows_its_error_and_is_recovered_whole(agent, tmp_path):
    spill = tmp_path / "output.txt"
    spill.write_text(build_log(7, 3000))
    preview = (
        f"<persisted-output>\nSaved to: {spill}\n\nPreview:\n{build_log(7, 3000)[:2000]}\n...\n</persisted-output>"
    )
    reply = agent.ask("result", call_id="c", tool="Bash", arguments={"command": "cc"}, text=preview, spill=str(spill))
    assert str(spill) in reply["text"]
    assert "error: 'port' undeclared" in reply["text"]
    assert len(reply["text"]) <= len(preview)
    assert recovered(agent, id=reply["id"])["text"] == build_log(7, 3000)


def test_our_shells_output_is_shortened_once(engine):
    agent = Harness(engine, level=1)
    arguments = {"command": "seq -f 'line %g' 900"}
    reply = agent.ask("call", tool="shell_run", arguments=arguments)
    assert len(reply["text"]) < 200
    passed_on = agent.ask("result", call_id="c", tool="mcp__dopt__shell_run", arguments=arguments, text=reply["text"])
    assert passed_on == {"id": reply["id"]}
    assert agent.ask("original", call_id="c")["text"].count("\n") >= 899


ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=40)
LINES = st.lists(st.sampled_from(["ok\r", "\x1b[1mbold", "a   b   c", "", "\0"]) | ANY_TEXT, max_size=30)
JSON = st.recursive(st.none() | st.integers() | ANY_TEXT, lambda inner: st.dictionaries(ANY_TEXT, inner), max_leaves=5)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(["Bash", "Read", "Write", "?"]), LINES, JSON), min_size=1, max_size=4))
def test_every_original_comes_back_exactly(calls):
    engine = Engine(Store(None), Config())
    agent = Harness(engine, model="")
    sent = {}
    for tool, lines, value in calls:
        text = "\n".join(lines * 20)
        arguments = {"command": "make", "content": text, "more": value}
        sent[agent.use(tool, text, **arguments)] = {"text": text, "arguments": arguments}
        assert len(agent.last.get("text", text)) <= len(text)
    agent.idle(3)
    agent.command("age")
    agent.step()
    assert {call_id: agent.ask("original", call_id=call_id) for call_id in sent} == sent
    engine.store.close()


def test_a_range_that_a_command_printed_is_recovered_by_the_files_own_numbers(engine):
    agent, rows = Harness(engine, host="codex"), source(1).split("\n")
    text = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n" + "\n".join(rows)
    call_id = agent.use("exec_command", text, cmd="sed -n '500,900p' a.py")
    agent.idle(3)
    agent.command("age")
    agent.step()
    assert "516: def parser_1_2(value)" in agent.shown(call_id)
    assert recovered(agent, id="r1", lines="516-523")["text"] == "\n".join(rows[16:24])


@pytest.mark.parametrize(
    ("command", "row"),
    [("sed -n '10,19p;500,539p' a.py", "{1}"), ("nl -ba a.py | sed -n '10,19p;500,539p'", "{0:6}\t{1}")],
)
def test_several_ranges_are_recovered_by_the_files_own_numbers(engine, command, row):
    agent = Harness(engine, host="codex")
    rows = {n: row.format(n, f"value_{n} = compute({n * n})") for n in (*range(10, 20), *range(500, 540))}
    text = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n" + "\n".join(rows.values())
    agent.use("exec_command", text, cmd=command)
    assert recovered(agent, id="r1", lines="516-517")["text"] == f"[dopt: a.py lines 516-517]\n{rows[516]}\n{rows[517]}"
    assert recovered(agent, id="r1", lines="19-500")["text"].count("[dopt: a.py lines") == 2
    assert recovered(agent, id="r1", pattern="value_520")["text"] == f"a.py:520: {rows[520]}"
    assert "other parts of the file" in recovered(agent, id="r1", lines="30-40")["text"]
    agent.use("exec_command", text, cmd=f"cd . && {command}")
    assert agent.last["text"].endswith(f"; recover {agent.last['id']}]")


def test_the_output_of_a_command_that_timed_out_is_shortened(engine):
    agent = Harness(engine, level=1)
    reply = agent.ask("call", tool="shell_run", arguments={"command": "seq -f 'line %g' 900; sleep 9", "timeout_s": 1})
    assert "timed out after 1 s" in reply["text"]
    assert len(reply["text"]) < 400
