import json

import pytest

from dopt.core.ageing.planner import DIGEST_STEPS
from dopt.core.config.modes import DEPTHS
from tests.harness import Harness, numbered, source

KEPT = DEPTHS["standard"].kept_steps


def aged(agent):
    agent.idle(KEPT)
    agent.command("age")
    return agent.step()


def extends(later, earlier):
    return later[: len(earlier)] == earlier


def test_each_request_extends_the_last_but_for_rare_batches_through_a_retry_and_a_kill(make_engine):
    agent = Harness(make_engine(), level=1)
    for seed in range(60):
        if seed == 10:
            agent.step()  # a request that failed
        if seed == 30:
            agent.resume(make_engine())
        agent.read(seed)
    broken = [n for n in range(1, 60) if not extends(agent.requests[n], agent.requests[n - 1])]
    assert broken == agent.rewrites
    assert 2 <= len(broken) <= 5
    assert len(agent.notes()) == 1


def test_a_short_session_is_left_alone(engine):
    agent = Harness(engine)
    for seed in range(9):
        agent.read(seed)
    assert agent.rewrites == []


def test_cheap_cache_reads_mean_fewer_rewrites(engine):
    dear = Harness(engine, "dear", prices={"cache_read": 0.1, "cache_write": 1.25})
    cheap = Harness(engine, "cheap", prices={"cache_read": 0.02, "cache_write": 1})
    for seed in range(60):
        dear.read(seed)
        cheap.read(seed)
    assert len(cheap.rewrites) < len(dear.rewrites)


def test_a_cold_cache_is_a_free_ageing(engine):
    warm, cold = Harness(engine, "warm"), Harness(engine, "cold")
    for agent in (warm, cold):
        agent.read(1, functions=150)
        agent.idle(KEPT)
    cold.now += 600
    assert ("rewrite" in warm.step(), "rewrite" in cold.step()) == (False, True)


def test_it_acts_before_the_host_would_summarise(engine):
    agent = Harness(engine, compacts_at_tokens=60_000, prices={"cache_read": 0.001, "cache_write": 1})
    for seed in range(60):
        agent.read(seed)
    assert max(usage["cache_read"] + usage["cache_write"] for usage in agent.usages) < 60_000


def test_the_newest_steps_instructions_and_open_to_dos_stay(engine):
    agent = Harness(engine)
    todos = [{"content": f"mend part {n} of the exporter and test it", "status": "pending"} for n in range(9)]
    kept = [
        agent.use("Skill", source(1), skill="review"),
        agent.use("ExitPlanMode", source(2), plan=source(3)),
        agent.use("Read", numbered(source(4)), file_path="/repo/sub/AGENTS.md"),
        agent.use("TaskCreate", "created", description=source(5)),
    ]
    old_list = agent.use("TodoWrite", source(6), todos=todos[:5])
    kept.append(agent.use("TodoWrite", source(7), todos=todos))
    old = agent.read(8)
    kept += [agent.read(seed) for seed in range(10, 10 + KEPT)]
    agent.command("age")
    rewrite = agent.step()["rewrite"]
    assert set(rewrite["results"]) == {old_list, old}
    assert not set(rewrite["calls"]) & set(kept)


def test_a_hosts_reminder_survives_two_ageings_and_its_repeats_go(engine):
    agent = Harness(engine)
    reminder = "\n\n<system-reminder>\nIn this folder, never touch the vendored files.\n</system-reminder>"
    for seed in range(3):
        agent.use("Read", numbered(source(seed)) + reminder, file_path=f"/repo/{seed}.py")
    aged(agent)
    agent.idle(DIGEST_STEPS)
    agent.read(9)
    aged(agent)
    assert "".join(part[2] for part in agent.history).count("never touch the vendored files") == 1


def test_a_digest_ages_again_and_keeps_its_names_and_id(make_engine):
    agent = Harness(make_engine())
    call_id = agent.read(1)
    aged(agent)
    digest = agent.shown(call_id)
    agent.resume(make_engine())
    agent.idle(DIGEST_STEPS)
    agent.read(2)
    aged(agent)
    assert len(agent.shown(call_id)) < len(digest)
    assert "recover r1]" in agent.shown(call_id)
    assert source(1).split("(")[0].removeprefix("def ") in agent.shown(call_id)


def test_no_pointer_is_left_dangling(engine):
    agent = Harness(engine)
    first = agent.read(1)
    agent.idle(KEPT)
    again = agent.read(1)
    assert len(agent.shown(again)) < 300
    agent.command("age")
    agent.step()
    assert agent.shown(first).startswith("[dopt: aged")
    assert agent.shown(again) == numbered(source(1))


@pytest.mark.parametrize("event", [("compacted", {}), ("kept", {"calls": []}), ("command", {"text": "age"})])
def test_text_that_has_left_the_context_is_not_pointed_to(engine, event):
    agent = Harness(engine)
    agent.read(1)
    agent.idle(KEPT)
    agent.ask(event[0], **event[1])
    assert agent.shown(agent.read(1)) == numbered(source(1))


def test_a_written_body_becomes_a_stub_that_recover_undoes(engine):
    agent = Harness(engine)
    call_id = agent.use("Write", "File created", file_path="/repo/new.py", content=source(1))
    stub = aged(agent)["rewrite"]["calls"][call_id]
    assert stub["file_path"] == "/repo/new.py"
    assert stub["content"].startswith("[dopt: aged, has: ")
    assert stub["content"].endswith("; recover r1.in]")
    assert agent.shown(call_id) == "File created"
    assert source(1) in agent.ask("call", tool="recover", arguments={"id": "r1.in"})["text"]


def test_what_a_host_cannot_or_the_user_will_not_rewrite_stays(make_engine):
    agent = Harness(make_engine(leave_alone=("read",)), can={"stub_calls": False})
    agent.read(1)
    agent.use("Write", "File created", file_path="/repo/new.py", content=source(2))
    assert aged(agent) == {}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "a.py", "content": "x = 1\n[dopt: aged]\n"}),
        ("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "[dopt: lines 4-90 left out; recover r1]"}),
        ("Bash", {"command": "cat > a.py <<EOF\n[dopt: aged]\nEOF"}),
    ],
)
def test_a_write_that_holds_a_marker_is_stopped(engine, tool, arguments):
    agent = Harness(engine)
    for _ in ("first try", "after the refusal has come back as a result"):
        refusal = agent.ask("check", tool=tool, arguments=arguments)["deny"]
        assert "Write the real content" in refusal
        agent.use(tool, refusal, is_error=True, **arguments)


def test_a_marker_that_a_file_really_holds_may_be_written(engine):
    agent = Harness(engine)
    agent.use("Read", "1\tA stub reads [dopt: an example].", file_path="notes.md")
    assert agent.ask("check", tool="Write", arguments={"file_path": "b.md", "content": "[dopt: an example]"}) == {}


def test_a_batch_that_the_host_did_not_apply_saves_nothing_and_status_says_so(engine):
    agent = Harness(engine, can={"confirm_ageing": True})
    skipped, other = agent.read(1), agent.read(2)
    assert "rewrite" in aged(agent)
    agent.ask("aged", applied=False, reason="the trigger did not fire")
    assert agent.figures()["removed_tokens"] == 0
    assert json.loads(agent.command("status --json")["text"])["problems"] == ["ageing: the trigger did not fire"]
    aged(agent)
    agent.ask("aged", skipped=[skipped])
    assert list(agent.ask("saved")["rewrite"]["results"]) == [other]
    assert json.loads(agent.command("status --json")["text"])["problems"] == []


def test_an_id_that_a_host_uses_twice_is_never_rewritten_for_the_wrong_call(engine):
    agent = Harness(engine)
    for seed in (1, 2):
        agent.ask("result", call_id="same", tool="Read", arguments={"file_path": f"{seed}.py"}, text=source(seed))
    assert "same" not in aged(agent).get("rewrite", {}).get("results", {})


def test_a_new_call_with_an_old_id_gets_its_text_and_not_the_old_digest(engine):
    agent = Harness(engine)
    call = {"id": agent.read(1), "name": "Read", "arguments": {"file_path": "/repo/module_1.py"}}
    aged(agent)
    agent.answer(calls=[call])
    assert "text" not in agent.ask("result", call_id=call["id"], tool="Read", text=numbered(source(1)))


def test_deeper_depths_save_more(engine):
    costs = []
    for depth in DEPTHS:
        agent = Harness(engine, depth)
        agent.command(f"depth {depth}")
        for seed in range(60):
            agent.read(seed, functions=15)
        costs.append(agent.cost())
    assert costs[0] > costs[1] > costs[2]
