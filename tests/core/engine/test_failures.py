"""Whatever happens to dopt, the agent keeps its text and nothing acknowledged is lost."""

import json
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dopt.core.engine import ager, history, timeout
from dopt.core.store import results, settings
from dopt.core.store.database import store_path
from dopt.core.tools.ledger import claims
from tests.core.engine.requests.host import Host, build
from tests.harness import Bridge, Harness, build_log, dopt
from tests.rig.hosts import unavailable

LOG = {"event": "result", "session": "s", "tool": "Bash", "arguments": {"command": "make"}, "text": build_log()}

# Forks one bridge after another, as 200 fresh interpreters would take a minute.
FORKING = """
import os, sys
from dopt.core.servers.bridge import serve
from dopt.core.engine.live import live_engine
import dopt.core.tools.toolbox, dopt.core.tools.claim, dopt.core.verbs.line
import socket
server = socket.socket(fileno=int(sys.argv[1]))
while True:
    link, _ = server.accept()
    if not os.fork():
        link.sendall(b"%d\\n" % os.getpid())
        with live_engine() as engine:
            serve(engine, link.makefile("rb"), link.makefile("wb"))
        os._exit(0)
    link.close()
    os.wait()
"""


def load(session):
    yield {"event": "start", "session": session, "level": 1}
    items = [{"kind": "input", "text": "Build it."}]
    for n in range(1, 1000):
        call = {"call_id": f"{session}-{n}", "tool": "Bash", "arguments": {"command": f"make part{n}"}}
        items = [*items, {"kind": "call", **call}, {"kind": "result", "text": build_log(n, 300), **call}]
        yield {"event": "request", "session": f"{session}-edited", "id": str(n), "items": items}
        yield LOG | {"session": session, "call_id": str(n), "text": build_log(n, 80)}
        claim = {"action": "add", "text": f"claim {n}", "channel": "assumed"}
        yield {"event": "call", "session": session, "tool": "claim", "arguments": claim}
        yield {"event": "command", "session": session, "text": f"rearm {n}"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_200_kills_at_random_moments_lose_nothing_acknowledged(store, engine):
    chance, acknowledged = random.Random(7), []
    with socket.create_server(("127.0.0.1", 0)) as server:
        parent = subprocess.Popen(
            [sys.executable, "-P", "-c", FORKING, str(server.fileno())], pass_fds=[server.fileno()]
        )
        try:
            for round_ in range(200):
                with socket.create_connection(server.getsockname()) as link, link.makefile("rb") as replies:
                    kill = threading.Timer(chance.uniform(0, 0.02), os.kill, (int(replies.readline()), signal.SIGKILL))
                    after = chance.randrange(6)
                    for count, event in enumerate(load(f"s{round_}")):
                        if count == after:
                            kill.start()
                        try:
                            link.sendall(json.dumps(event).encode() + b"\n")
                            reply = replies.readline()
                        except ConnectionError:
                            break
                        if not reply.endswith(b"\n"):
                            break
                        assert "error" not in json.loads(reply)
                        acknowledged.append(event | {"edits": json.loads(reply).get("edits")})
                    kill.join()
        finally:
            parent.kill()
            parent.wait()
    assert store.query("PRAGMA integrity_check") == [("ok",)]
    assert {event["event"] for event in acknowledged} == {"start", "request", "result", "call", "command"}
    for event in acknowledged:
        session = event["session"]
        if event["event"] == "result":
            assert (
                results.original(store, results.by_call(store, session, event["call_id"]).number).text == event["text"]
            )
        elif event["event"] == "request":
            assert event["edits"] and engine.handle(event | {"side": True})["edits"] == event["edits"]
            item = event["items"][-1]
            assert results.original(store, results.by_call(store, session, item["call_id"]).number).text == item["text"]
        elif event["event"] == "call":
            assert event["arguments"]["text"] in [claim.text for claim in claims(store, session)]
        elif event["event"] == "command":
            assert settings.read(store, settings.of_session(session))["rearm"] >= int(event["text"].split()[1])


def test_eight_agents_and_two_readers_share_one_store_with_exact_totals(workspace):
    def work(number):
        with Bridge() as process:
            agent = Harness(process, f"agent-{number}", model="")
            for seed in range(25):
                agent.use("Bash", build_log(seed, 200), command="make")
            return agent.figures()

    def watch():
        with Bridge() as process:
            while not all(agent.done() for agent in agents):
                for verb in ("stats", "sessions", "depth standard"):
                    assert not process.handle({"event": "command", "session": "watcher", "text": verb})["is_error"]

    with ThreadPoolExecutor(10) as pool:
        agents = [pool.submit(work, number) for number in range(8)]
        for watcher in [pool.submit(watch), pool.submit(watch)]:
            watcher.result()
    total = json.loads(dopt("stats", "--json").stdout)["all_time"]
    assert (total["results"], total["bill"]["steps"], total["store_failures"]) == (200, 200, 0)
    assert total["removed_chars"] == sum(agent.result()["removed_chars"] for agent in agents) > 0


def test_eight_agents_whose_requests_are_edited_share_one_store():
    def work(number):
        with Bridge() as process:
            host = Host(lambda: process, f"agent-{number}")
            host.turn("Build it.", *map(build, range(10)))
            host.check_markers()
            return host.errors, host.text.count("lines left out") >= 10

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [([], True)] * 8


def on_own_disk(dopt_home, options):
    """Arguments that run a command with DOPT_HOME on a file system of its own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        unavailable("needs a mount namespace")
    dopt_home.mkdir()
    return ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} none "$DOPT_HOME" && exec "$@"', "sh"]


def test_a_full_disk_leaves_text_unshortened_and_status_says_why(dopt_home):
    with Bridge(*on_own_disk(dopt_home, "size=1m")) as process:
        agent = Harness(process)
        replies = [process.handle(LOG | {"call_id": str(n), "text": build_log(n)}) for n in range(80)]
        assert "text" in replies[0]
        assert "text" not in replies[-1]
        assert "full" in replies[-1]["error"]
        assert "disk" in agent.command("status")["text"]


def test_a_read_only_disk_leaves_text_unshortened_and_status_says_why(dopt_home):
    with Bridge(*on_own_disk(dopt_home, "ro")) as process:
        assert list(process.handle(LOG | {"call_id": "c"})) == ["error"]
        assert "Read-only" in process.handle({"event": "command", "session": "s", "text": "status"})["text"]


def test_a_damaged_store_is_left_alone_and_status_says_why(engine, dopt_home):
    dopt_home.mkdir()
    store_path().write_bytes(b"not a database" * 1000)
    assert list(engine.handle(LOG | {"call_id": "c"})) == ["error"]
    done = dopt("status")
    assert (done.returncode, "not a database" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert store_path().read_bytes() == b"not a database" * 1000


def test_a_locked_store_costs_one_result_its_saving_and_is_counted(engine):
    agent = Harness(engine)
    with closing(sqlite3.connect(store_path(), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in engine.handle(LOG | {"call_id": "first"})["error"]
    assert "text" in engine.handle(LOG | {"call_id": "second"})
    assert agent.figures()["store_failures"] == 1
    assert "locked" in agent.command("status")["text"]


def test_a_deleted_data_folder_is_made_anew_before_anything_is_shortened(engine, dopt_home):
    agent = Harness(engine, level=2)
    agent.use("Bash", build_log(1), command="make")
    old_id = agent.last["id"]
    shutil.rmtree(dopt_home)
    agent.use("Bash", build_log(2), command="make")
    assert dopt("recover", agent.last["id"]).stdout == build_log(2)
    assert "Do not retry" in dopt("recover", old_id).stderr


@pytest.mark.parametrize("part", ["shorten", "aged_forms"])
@pytest.mark.parametrize(("fault", "cause"), [("raises", "no luck"), ("hangs", "took more than")])
def test_a_stage_that_raises_or_hangs_leaves_the_agent_running(engine, monkeypatch, part, fault, cause):

    agent, release = Harness(engine), threading.Event()

    def broken(*_, **__):
        if fault == "raises":
            raise RuntimeError("no luck")
        release.wait()

    with monkeypatch.context() as patch:
        patch.setattr(timeout, "LIMIT_S", 0.5)
        patch.setattr(history if part == "shorten" else ager, part, broken)
        call_id = agent.use("Bash", build_log(), command="make")
        agent.answer()
    release.set()
    assert (agent.shown(call_id) == build_log()) == (part == "shorten")
    assert cause in agent.command("status")["text"]
    assert len(agent.shown(agent.use("Bash", build_log(1), command="make"))) < 5000
