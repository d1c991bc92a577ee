"""The link's policy, in Node, with a real child process whose output is pushed to the link or fetched by it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from dopt.core.attach.launch import ADAPTERS
from dopt.core.base import error_log
from tests.rig.hosts import unavailable

PRELUDE = """
const [folder, sidecar, home, mode] = process.argv.slice(1)
const { Link } = await import(`${folder}/link.mjs`)
const { connect } = await import(`${folder}/client.mjs`)
const { NodeTransport } = await import(`${folder}/node_transport.mjs`)
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms))

// As in a mod: the link learns of output, and of an exit, only by reading.
class Fetching extends NodeTransport {
  open(output) {
    const queue = []
    const later = name => value => queue.push(() => output[name](value))
    return Object.assign(super.open({ text: later('text'), exit: later('exit') }), { queue })
  }
  async read({ queue }) {
    await sleep(2)
    queue.shift()?.()
    return true
  }
}
const transport = new (mode === 'fetched' ? Fetching : NodeTransport)([process.execPath, sidecar], home)
const link = new Link({ waitMs: 400, marginMs: 1, pauseMs: 500 })
const ask = (event, fields) => link.ask(transport, { event, ...fields })
setInterval(() => {}, 1000) // the child does not keep a host alive
"""


@pytest.fixture(params=["pushed", "fetched"])
def run(request, dopt_home):
    if not shutil.which("node"):
        unavailable("node is not installed")
    dopt_home.mkdir()

    def run(body):
        end = "await sleep(20); process.stdout.write(JSON.stringify(out), () => process.exit())"
        code = f"{PRELUDE}\nconst out = await (async () => {{ {body} }})(); {end}"
        places = [(ADAPTERS / "link").as_uri(), Path(__file__).with_name("sidecar.mjs"), dopt_home, request.param]
        argv = ["node", "--input-type=module", "-e", code, *places]
        return json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True, timeout=30).stdout)

    return run


def test_long_replies_come_whole_and_each_to_its_own_asker(run):
    replies = run("return Promise.all(['值'.repeat(300000), 'b'].map(text => ask('user', { text })))")
    assert [each["text"] for each in replies] == ["值" * 300_000, "b"]


def test_the_event_that_finds_the_sidecar_dead_is_answered_by_a_new_one(run, dopt_home):
    first, second = run("const a = await ask('step'); process.kill(a.pid, 'SIGKILL'); return [a, await ask('step')]")
    assert second["pid"] != first["pid"]
    assert error_log.latest(dopt_home).message == "dopt ended (SIGKILL)"


@pytest.mark.parametrize(("event", "starts"), [("step", 2), ("call", 1)])
def test_an_event_that_crashes_it_is_sent_once_more_but_a_call_never(run, dopt_home, event, starts):
    reply, opened = run(f"""
        let opened = 0
        const open = transport.open.bind(transport)
        transport.open = output => (opened++, open(output))
        await ask('hello')
        return [await ask('{event}', {{ act: 'crash' }}), opened]""")
    assert (reply, opened) == ({"error": "dopt ended (3)"}, starts)
    assert "PRIVATE" not in (dopt_home / error_log.NAME).read_text()


def test_after_three_failed_starts_it_pauses_and_then_tries_again(run):
    failed, paused, later = run("""
        const working = transport.argv
        transport.argv = [`${home}/missing`]
        const failed = [await ask('step'), await ask('step'), await ask('step')]
        transport.argv = working
        const paused = await ask('step')
        await sleep(550)
        return [failed, paused, await ask('step')]""")
    assert [*failed, paused] == [{"error": "dopt did not start (ENOENT)"}] * 4
    assert later["event"] == "step"


def test_a_frozen_sidecar_is_waited_for_once_and_told_that_the_rest_is_late(run):
    missed, is_at_once, deadline_is_past, thawed = run("""
        const { pid } = await ask('hello')
        process.kill(pid, 'SIGSTOP')
        const missed = await ask('step')
        let sent
        const write = transport.write
        transport.write = (child, text) => write(child, (sent = text))
        const next = await Promise.race([ask('call'), sleep(0)])
        const isPast = JSON.parse(sent).deadline < Date.now() / 1000
        process.kill(pid, 'SIGCONT')
        while (link.trouble) await sleep(10)
        return [missed, Boolean(next?.error), isPast, await ask('step')]""")
    assert "did not answer" in missed["error"] and is_at_once and deadline_is_past
    assert thawed["late"] is False


def test_a_call_is_waited_for_as_long_as_the_sidecar_answers_other_events(run):
    slow, frozen = run("""
        const { pid } = await ask('hello')
        const slow = await ask('call', { act: 'slow', ms: 2200 })
        process.kill(pid, 'SIGSTOP')
        const frozen = await ask('call')
        process.kill(pid, 'SIGKILL')
        return [slow, frozen]""")
    assert slow["act"] == "slow" and "did not answer" in frozen["error"]


@pytest.mark.parametrize("run", ["pushed"], indirect=True)
def test_an_adapters_failure_is_logged_without_its_message_and_the_log_rotates(run, dopt_home):
    log = dopt_home / error_log.NAME
    log.write_text("x" * error_log.MAX_BYTES)
    for number in range(1, error_log.OLDER_FILES + 1):
        log.with_name(f"{log.name}.{number}").write_text(f"older {number}")
    run("""
        const client = connect('here', { argv: transport.argv, home })
        await client.attempt(() => { throw new RangeError('PRIVATE\\n    at f (PRIVATE/notes.js:1:1)') })
        return 0""")
    assert error_log.latest(dopt_home).message == "the adapter failed: RangeError"
    assert "PRIVATE" not in log.read_text() and "link/client.mjs:" in json.loads(log.read_text())["stack"][-1]
    assert log.stat().st_mode & 0o077 == 0
    assert [path.read_text()[:7] for path in sorted(dopt_home.glob("errors.log.*"))] == ["xxxxxxx", "older 1"]
