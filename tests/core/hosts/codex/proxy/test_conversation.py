import asyncio
import json
import re
import threading

import pytest
from aiohttp import web

from dopt.core.base import error_log
from dopt.core.hosts.codex.proxy import editor
from dopt.core.store.database import store_path
from tests.core.hosts.codex.proxy.stage import LOG, events, exchange, message, opening

BUILT = [*opening(), *exchange("c1", LOG)]


def outputs(body):
    return [item["output"] for item in body["input"] if "output" in item]


def names(body):
    return [member["name"] for tool in body["tools"] for member in tool.get("tools", [tool])]


def extends(later, earlier):
    return later["input"][: len(earlier["input"])] == earlier["input"] and later["tools"] == earlier["tools"]


async def grow(stage, items, count):
    sent = []
    for n in range(count):
        items += [{"type": "reasoning", "id": f"rs_{len(items)}"}, *exchange(f"g{len(items)}", f"ok {n}", "true")]
        sent.append(await stage.send(items))
    return sent


async def test_thirty_steps_with_a_restart_each_extend_the_last(stage):
    stage.dopt("level 2")
    stage.dopt("modes ageing off")
    items = [*BUILT]
    sent = [await stage.send(items), *await grow(stage, items, 15)]
    await stage.start()
    sent += await grow(stage, items, 15)
    assert "[dopt:" in outputs(sent[0])[0] and json.dumps(sent[-1]).count("dopt protocol") == 1
    assert all(map(extends, sent[1:], sent))


async def test_ageing_digests_results_stubs_calls_drops_reasoning_and_shrinks_old_protocol(stage):
    stage.dopt("level 1")
    stage.dopt("modes ageing off")
    patch = "*** Begin Patch\n*** Add File: a.txt\n" + "".join(f"+line {n * n}\n" for n in range(300)) + "*** End Patch"
    items = [*BUILT, {"type": "custom_tool_call", "id": "p", "call_id": "p", "name": "apply_patch", "input": patch}]
    items.append({"type": "custom_tool_call_output", "call_id": "p", "output": "Success."})
    await stage.send(items)
    stage.dopt("level 2")
    await grow(stage, items, 10)
    stage.dopt("modes ageing on")
    stage.dopt("age")
    aged, following = await grow(stage, items, 2)
    assert "aged" in outputs(aged)[0] and len(outputs(aged)[0]) < len(LOG) / 4
    assert "[dopt:" in next(item["input"] for item in aged["input"] if "input" in item)
    assert not any(item["type"] == "reasoning" for item in aged["input"])
    assert not any("id" in item for item in aged["input"] if item.get("call_id", "").startswith("g") and "name" in item)
    assert "dopt protocol 1" not in json.dumps(aged) and "dopt protocol 2" in json.dumps(aged)
    assert extends(following, aged) and following["input"][-3]["type"] == "reasoning"
    await stage.start()
    assert await stage.send(items) == following


async def test_a_fork_repeats_its_sources_edits_and_then_goes_its_own_way(stage):
    stage.dopt("level 2")
    source = await stage.send(BUILT)
    items = [*BUILT, message("assistant", "Done."), message("user", "Otherwise.", "msg_2")]
    fork = await stage.send(items, thread="t2", about={"forked_from_thread_id": "t1"})
    assert extends(fork, source) and stage.dopt("status --session t2")["level"] == 2
    assert json.dumps(fork).count("dopt protocol") == 1
    stage.dopt("level 3 --session t2")
    await stage.send(items, thread="t2")
    assert await stage.send(BUILT) == source


async def test_history_from_before_dopt_is_not_shortened_but_can_age(stage):
    items = [*BUILT, message("assistant", "Done."), message("user", "More.", "msg_2")]
    assert outputs(await stage.send(items)) == [LOG]
    await grow(stage, items, 10)
    stage.dopt("age")
    assert "aged" in outputs(await stage.send(items))[0]


async def test_after_going_back_nothing_points_to_what_is_gone(stage):
    text = "\n".join(f"line {n * n} of the file" for n in range(100))
    await stage.send([*opening(), *exchange("c1", text, "cat a.txt")])
    again = await stage.send([*opening(), *exchange("c2", text, "cat a.txt")])
    assert outputs(again) == [text]


async def test_repeated_call_ids_and_images_keep_their_own_content(stage):
    picture = [{"type": "input_text", "text": LOG}, {"type": "input_image", "image_url": "data:,"}]
    items = opening()
    for output in (f"{LOG}\nerror: one", "short", picture):
        items += [{key: value for key, value in item.items() if key != "id"} for item in exchange("same", output)]
        sent = await stage.send(items)
    first, second, third = outputs(sent)
    assert "[dopt:" in first and "error: one" in first and (second, third) == ("short", picture)


async def test_nothing_lossy_is_done_until_codex_has_our_tools(stage):
    assert outputs(await stage.send(BUILT[1:], thread="no namespace")) == [LOG]
    (stage.folder / "listed").unlink()
    await stage.start()
    sent = await stage.send(BUILT)
    assert outputs(sent) == [LOG] and "recover" not in names(sent)
    assert any("tools" in problem for problem in stage.dopt("status")["problems"])


async def test_tools_are_counted_hidden_and_follow_the_tier(stage):
    assert names(await stage.send(opening())) == ["exec_command", "view_image", "recover"]
    await stage.send(BUILT)
    assert {row["name"] for row in stage.dopt("catalogue hide view_image")["tools"]} == {"exec_command", "view_image"}
    stage.dopt("level 1")
    assert names(await stage.send(BUILT)) == ["exec_command", "recover", "claim", "analyst_brief"]
    assert names(await stage.send(BUILT, about={"request_kind": "compaction"})) == names(await stage.send(BUILT))


async def test_the_launchs_tier_does_not_undo_a_later_choice_at_a_restart(stage):
    await stage.start(level=1)
    await stage.send(opening())
    stage.dopt("level 3")
    await stage.start(level=1)
    assert "dopt protocol 3" in json.dumps(await stage.send(BUILT))


async def test_a_note_of_another_session_is_recalled_after_the_users_message(stage, workspace):
    told = message("user", "Remember that the zeppelin importer needs the quartz flag.", "msg_2")
    await stage.send([*opening(workspace), told])
    asked = [*opening(workspace)[:-1], message("user", "Fix the zeppelin importer quartz bug.", "msg_3")]
    sent = await stage.send(asked, thread="t2")
    assert sent["input"][-1]["role"] == "user" and "quartz flag" in sent["input"][-1]["content"][0]["text"]
    assert await stage.send(asked, thread="t2") == sent


@pytest.fixture
async def hanging(stage, monkeypatch):
    """The engine hangs in each event named in `at`, until `over` is set."""
    monkeypatch.setattr(editor, "WAIT_S", 0.5)
    await stage.start()
    handle, at, over = stage.engine.handle, set(), threading.Event()

    def slowly(event):
        reply = handle(event)
        if event.kind in at:
            over.wait(30)
        return reply

    stage.engine.handle = slowly
    yield at, over
    over.set()


async def test_while_the_engine_hangs_old_edits_hold_and_what_went_unchanged_stays_so(stage, hanging):
    at, over = hanging
    first = await stage.send(BUILT)
    stage.dopt("level 2")
    at.add("request")
    items = [*BUILT, *exchange("c2", LOG.replace("unit", "part"))]
    late = await stage.send(items)
    items += exchange("c3", LOG.replace("unit", "piece"))
    skipped = await stage.send(items)
    assert extends(late, first) and extends(skipped, late) and "[dopt:" not in str(outputs(skipped)[1:])
    assert "took more than" in error_log.latest(store_path().parent).message
    over.set()
    await asyncio.sleep(0.3)
    after = await stage.send([*items, *exchange("c4", LOG.replace("unit", "bit"))])
    assert after["input"][: len(skipped["input"])] == skipped["input"]
    assert "[dopt:" in outputs(after)[-1] and "dopt protocol 2" in json.dumps(after)


@pytest.mark.parametrize("hangs", [False, True])
async def test_a_write_that_holds_a_note_is_renamed_so_that_codex_cannot_run_it(stage, hanging, hangs):
    note = re.search(r"\[dopt:.*?\]", outputs(await stage.send(BUILT))[0])[0]
    write = exchange("c2", "", f"echo '{note}' > a.txt")[0]
    search = exchange("c3", "", "grep -r '[dopt:' .")[0]

    async def imitating(_):
        return web.Response(body=events(write, search))

    stage.answer = imitating
    hanging[0].update(["check"] if hangs else [])
    await stage.send(BUILT)
    got = [json.loads(line[5:]).get("item") for line in stage.streamed.splitlines() if line.startswith(b"data:")]
    assert got[:2] == [write | {"name": "dopt_stopped__exec_command"}, search]


async def test_nothing_is_shortened_that_cannot_be_stored(stage):
    first = await stage.send(BUILT)
    await asyncio.sleep(0.2)
    stage.store.script("CREATE TRIGGER full BEFORE INSERT ON edits BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    items = [*BUILT, *exchange("c2", LOG.replace("unit", "part"))]
    sent = await stage.send(items)
    assert extends(sent, first) and outputs(sent)[1] == LOG.replace("unit", "part")
    assert "disk is full" in error_log.latest(store_path().parent).message
    stage.store.script("DROP TRIGGER full")
    assert await stage.send(items) == sent


async def test_when_the_store_is_deleted_the_originals_go_again(stage):
    await stage.send(BUILT)
    await asyncio.sleep(0.2)
    for path in store_path().parent.glob("store.db*"):
        path.unlink()
    assert outputs(await stage.send([*BUILT, *exchange("c2", "ok")])) == [LOG, "ok"]
