import json

import pytest

from tests.harness import Harness, build_log, numbered, source

NOT_FOUND = "<tool_use_error>String to replace not found in file.</tool_use_error>"


def harm(agent):
    return json.loads(agent.command("harm --json")["text"])


def kinds(agent):
    agent.idle(1)
    return [each["kind"] for each in harm(agent)["signals"]]


def aged_reads(agent, count=1):
    calls = [agent.read(seed) for seed in range(count)]
    agent.idle(4)
    agent.command("age")
    agent.idle(1)
    assert all("[dopt:" in agent.shown(call) for call in calls)
    return agent


def edit(agent, seed, text, *, is_error=True):
    agent.use("Edit", text, is_error=is_error, file_path=f"/repo/module_{seed}.py", old_string="a", new_string="b")


def test_each_kind_is_counted_for_100_steps(engine):
    agent = aged_reads(Harness(engine), 2)
    agent.read(0)
    edit(agent, 1, NOT_FOUND)
    agent.use("mcp__dopt__recover", source(1), id="r2")
    stub = agent.shown("call-1").split("\n")[0]
    assert "deny" in agent.ask("check", tool="Write", arguments={"file_path": "/repo/x.py", "content": stub})
    assert sorted(kinds(agent)) == ["copied_stub", "failed_edit", "recovery", "reread"]
    assert harm(agent)["session"]["total_per_100_steps"] == round(400 / 11, 2)


def test_a_shell_reading_an_aged_file_is_a_re_read(engine):
    agent = aged_reads(Harness(engine))
    agent.use("Bash", "\n".join(source(0).split("\n")[9:40]), command="sed -n '10,40p' module_0.py")
    assert kinds(agent) == ["reread"]


def test_what_would_have_happened_without_dopt_is_no_harm(engine):
    agent = aged_reads(Harness(engine), 3)
    agent.use("Read", numbered(source(77)), file_path="/repo/module_0.py", offset=900)  # another part
    edit(agent, 1, "The file has been updated.", is_error=False)
    agent.read(1)  # after a change
    edit(agent, 1, NOT_FOUND)  # with the text in view
    edit(agent, 2, "The user doesn't want to proceed with this tool use.")
    agent.read(9)
    agent.read(9)
    assert kinds(agent) == []


def test_a_re_read_counts_against_the_saving(engine):
    def saved(name, seed):
        agent = aged_reads(Harness(engine, name))
        agent.read(seed)
        agent.idle(3)
        return agent.figures()["bill"]["net_usd"], agent.usages[-4:]

    (with_new_file, _), (with_re_read, usages) = saved("new", 1), saved("again", 0)
    wasted_request = 0.1 * (usages[0]["cache_read"] + usages[0]["cache_write"])
    assert with_new_file - with_re_read == pytest.approx(5e-6 * (wasted_request + 1.45 * usages[1]["cache_write"]), 0.3)


def test_a_replay_has_no_harm_signals(engine):
    agent = Harness(engine, replayed=True)
    agent.read(0)
    agent.use("mcp__dopt__recover", source(0), id="r1")
    agent.idle(1)
    agent.ask("step", save=True)
    assert harm(agent)["signals"] == []


@pytest.fixture
def backed_off(engine):
    agent = aged_reads(Harness(engine), 6)
    for seed in range(6):
        agent.read(seed)
        assert harm(agent)["back_off"] is None
    agent.step()
    assert "backed off after 6 harm signals" in agent.ask("assistant")["alerts"][0]
    return agent


def is_cut(agent):
    return "recover r" in agent.shown(agent.use("Bash", build_log(len(agent.requests)), command="make"))


def test_a_session_backs_off_says_so_and_goes_on_later(backed_off, engine, make_engine):
    agent, rewrites = backed_off, len(backed_off.rewrites)
    agent.resume(make_engine())
    assert not is_cut(agent)
    assert agent.tools == ["recover"]
    assert all(
        "backed off" in agent.command(verb)["text"] for verb in ("status", "statusline", "modes", "alerts", "age")
    )
    assert is_cut(Harness(engine, "another"))
    for seed in range(10, 59):
        agent.read(seed)
    assert len(agent.rewrites) == rewrites
    assert is_cut(agent)
    assert agent.command("alerts")["text"] == "no alerts"


def test_the_user_can_end_a_back_off_and_old_signals_do_not_count_again(backed_off):
    backed_off.command("harm --resume")
    backed_off.use("mcp__dopt__recover", source(1), id="r2")
    backed_off.idle(1)
    assert is_cut(backed_off)


def test_files_read_again_in_one_step_count_once(engine):
    agent = aged_reads(Harness(engine), 7)
    calls = [{"id": f"c{n}", "name": "Read", "arguments": {"file_path": f"/repo/module_{n}.py"}} for n in range(7)]
    agent.step()
    agent.answer(calls=calls)
    for seed, call in enumerate(calls):
        agent.ask("result", call_id=call["id"], tool="Read", arguments=call["arguments"], text=numbered(source(seed)))
    assert kinds(agent) == ["reread"] * 7
    assert harm(agent)["back_off"] is None
