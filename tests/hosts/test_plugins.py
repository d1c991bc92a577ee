"""What holds alike for the real DeepSeek Harness and the real OpenCode."""

import shutil
import time

import psutil
import pytest

from tests.hosts.claude import ALL_OFF, ERROR, PNG, answers, breaks, build_script, module, sidecars, write
from tests.hosts.plugins import (
    BOTH,
    FIVE,
    GREET,
    bash,
    file_call,
    fork,
    id_in,
    lend_ripgrep,
    note_in,
    opencode_config,
    person,
    resume,
    session_stats,
)
from tests.rig import Rig, call, play, step
from tests.rig.rig import wait_until
from tests.rig.routes import CLAUDE

pytestmark = [pytest.mark.host, pytest.mark.parametrize("host", BOTH)]
PRICES = "[prices.deepseek-flash]\ninput = 3\noutput = 15\ncache_read = 0.3\n"
SEES_AND_THINKS = {
    "modalities": {"input": ["text", "image"], "output": ["text"]},
    "interleaved": {"field": "reasoning_content"},
}


def test_off_is_off(rig, host):
    rig.config(ALL_OFF)
    command, _ = build_script(rig)
    runs = []
    for dopt in (False, True):
        rig.script(play(bash(command), step(file_call(host, "read", rig.workspace / "build.sh"))))
        done = rig.run(host, dopt=dopt)
        runs.append([(request.body["tools"], request.head, request.history) for request in rig.model.steps])
    assert len(runs[0]) == 3
    assert runs[0] == runs[1]
    assert "never attached" not in done.stderr
    assert session_stats(rig)["bill"]["steps"] == 3


def test_every_tool_works_and_a_falsified_claim_outlives_a_restart(rig, host):
    app = write(rig, "sub/app.py", 'def greet(name):\n\tif name:   \n\t\treturn "hi"\n\n\n\treturn ""\n')
    command, _ = build_script(rig)
    claim = {"action": "add", "text": "It builds", "channel": "guessed", "load_bearing": True}
    rig.script(
        play(step(call("claim", action="audit")), match="AGAIN"),
        play(
            step(call("shell_run", command="cd sub; KEPT=值"), call("claim", **claim)),
            step(call("shell_run", command="pwd; echo $KEPT; false"), call("claim", **claim, check="build it")),
            step(
                call("custom_tool", action="save", **GREET),
                call("claim", action="settle", id="c1", holds=False, result="no"),
            ),
            step(call("custom_tool", action="run", name="greet", arguments={"who": "a; $(b)"})),
            step(call("shell_reset"), call("analyst_brief", question="Where is greet defined?")),
            step(call("shell_run", command=command), file_call(host, "read", app)),
            lambda request: step(
                file_call(host, "write", rig.workspace / "copy.txt", content=note_in(request.results["call_p1s5n0"])),
                file_call(host, "edit", app, old_string='\tif name:   \n\t\treturn "hi"', new_string="\tpass"),
            ),
            bash("env"),
        ),
    )
    rig.run(host, level=1)
    got = answers(rig, 1)
    assert set(rig.model.steps[0].tools) >= FIVE
    assert "evidence" in got[0, 1] and "c1" not in got[0, 1]
    assert got[1] == f"{rig.workspace}/sub\n值\n[exit code: 1]"
    assert got[3] == "hello a; $(b)\n"
    assert "Shell reset" in got[4] and "Where is greet defined?" in got[4, 1]
    assert ERROR in got[5] and len(got[5]) < 8000
    assert "Stopped" in got[6] and not (rig.workspace / "copy.txt").exists()
    assert (rig.workspace / "sub/app.py").read_text() == 'def greet(name):\n\tpass\n\n\n\treturn ""\n'
    assert "PATH=" in got[7] and "DOPT_LAUNCH" not in got[7] and "plugin.mjs" not in got[7]
    rig.run(host, *resume(rig, host), prompt="AGAIN")
    assert "1 falsified" in answers(rig)[0]
    wait_until(lambda: not sidecars(rig))


def test_the_agent_outlives_a_killed_and_a_frozen_sidecar(rig, host):
    logs = [build_script(rig, name=f"build{number}") for number in range(4)]
    status = []

    def kill(_):
        for each in sidecars(rig):
            each.kill()

    def thaw(_):
        status.append(rig.dopt("status"))
        sidecars(rig)[0].resume()
        time.sleep(1)

    rig.script(
        play(
            bash(logs[0][0]),
            lambda request: step(
                call("recover", id=id_in(request.results["call_p0s0n0"]), lines="200-201"), before=kill
            ),
            bash(logs[1][0], before=lambda _: sidecars(rig)[0].suspend()),
            step(call("shell_run", command="touch ran")),
            bash("true", before=thaw),
            bash(logs[2][0]),
        )
    )
    rig.run(host, level=2)
    got, requests = answers(rig), rig.model.steps
    if "dopt ended" not in got[1]:  # the call itself may have met the dying process
        assert got[1] == "\n".join(logs[0][1][199:201])
    assert got[2].split("\n")[:700] == logs[1][1]
    assert "nothing was run" in got[3] and not (rig.workspace / "ran").exists()
    assert "did not answer" in status[0]
    assert ERROR in got[5] and len(got[5]) < 8000
    assert breaks(requests) == []
    assert requests[-1].said.count("dopt protocol 2") == 1


def test_a_cancel_stops_the_command(rig, host):
    rig.script(play(step(call("shell_run", command="touch began; sleep 987; touch ended"))))
    running = rig.start(host, *person(rig, host, stops="call_p0s0n0"), level=1)
    rig.finish(running, 90, check=False)
    assert (rig.workspace / "began").exists() and not (rig.workspace / "ended").exists()
    wait_until(lambda: not rig.processes("sleep 987"), 10)


def test_sidecar_and_shell_go_with_a_killed_host(rig, host):
    rig.script(play(step(call("shell_run", command="sleep 986"))))
    running = rig.start(host, level=1)
    wait_until(lambda: rig.processes("sleep 986"), 90)
    psutil.Process(sidecars(rig)[0].ppid()).kill()
    wait_until(lambda: not sidecars(rig) and not rig.processes("sleep 986"), 10)
    rig.finish(running, check=False)


def test_with_the_sidecar_gone_for_good_each_request_still_extends_the_last(rig, host):
    def take_away(_):
        for each in sidecars(rig):
            each.kill()
        rig.dopt_home.rename(rig.folder / "moved")
        rig.dopt_home.write_text("not a folder")

    ageing = [*(bash(f"cat {module(rig, n)}") for n in range(4)), bash("true", before=lambda _: rig.dopt("age"))]
    rig.script(play(bash(build_script(rig)[0]), *ageing, bash("true", before=take_away), bash("true")))
    rig.run(host, level=1, model=CLAUDE)
    assert len(rig.model.steps) == 9 and breaks(rig.model.steps) == [6]
    assert "[dopt: aged" in rig.model.steps[-1].text


def test_another_plugins_redaction_holds_also_in_recover(rig, host):
    command, log = build_script(rig)
    rig.script(
        play(
            bash(f"echo $((6 * 7))-SECRET; {command}"),
            lambda request: step(call("recover", id=id_in(request.results["call_p0s0n0"]), lines="1-2")),
        )
    )
    rig.run(host, *person(rig, host, redacts="42-SECRET"))
    assert answers(rig)[1] == f"REDACTED\n{log[0]}"
    assert not any("42-SECRET" in "".join(each.history) for each in rig.model.requests)
    assert "42-SECRET" not in rig.dopt("recover", id_in(answers(rig)[0]))


def test_a_blocked_prompt_is_nowhere(rig, host):
    rig.script(play())
    rig.run(host, *person(rig, host, blocks=True), prompt="The vault opens with BLOCKED-WORDS today.", check=False)
    assert rig.model.steps == []
    rig.run(host, *person(rig, host), prompt="What does the vault open with?")
    assert "vault" in rig.dopt("memory") and "BLOCKED-WORDS" not in rig.model.steps[0].text
    assert not any(b"BLOCKED-WORDS" in path.read_bytes() for path in rig.dopt_home.rglob("*") if path.is_file())


def test_a_fork_goes_on_from_its_source_and_recovers_and_no_other_session_can(rig, host):
    command, log = build_script(rig)
    recover = step(call("recover", id="r1", lines="200-200"))
    rig.script(play(recover, match="FORK"), play(recover, match="STRANGER"), play(bash(command), bash("true")))
    rig.run(host, level=2)
    last = rig.model.steps[-1]
    fork(rig, host, "FORK")
    wait_until(lambda: len(rig.model.steps) == 5, 90)
    forked = rig.model.steps[3]
    assert forked.results == last.results and forked.said.count("dopt protocol 2") == 1 and set(forked.tools) >= FIVE
    assert answers(rig, 0)[0] == log[199]
    rig.run(host, prompt="STRANGER")
    assert "r1" in answers(rig, 1)[0] and log[199] not in answers(rig, 1)[0]


def long_play(rig, host, recover=True):
    write(
        rig, ".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up\n---\n" + "SKILL-BODY line.\n" * 150
    )
    write(rig, "lib/AGENTS.md", "NESTED-RULE: use tabs.\n")
    picture = write(rig, "shot.png", PNG)

    def work(number):
        told = {"text": f"PROSE-{number}.", "thinking": f"THOUGHT-{number}."}
        if number % 5 == 4:
            return bash(build_script(rig, name=f"build{number}")[0], **told)
        return step(file_call(host, "read", module(rig, number, "lib" if number == 3 else "src")), **told)

    def go_back(request):
        return step(call("recover", id=id_in(request.results["call_p0s2n0"])))

    first = [
        step(call("skill", name="tidy")),
        step(file_call(host, "read_image" if host == "dsh" else "read", picture)),
    ]
    return play(*first, *map(work, range(2, 60)), *([go_back] if recover else []))


def whole_bill(requests):
    return sum(
        3 * (each.reply.input_tokens - 0.9 * each.reply.cache_read) + 15 * each.reply.output_tokens for each in requests
    )


def test_a_long_run_ages_loses_nothing_and_counts_its_saving_truly(rig, host):
    rig.config(PRICES)
    with Rig(rig.folder / "alone") as alone:
        for each in (alone, rig):
            if host == "opencode":
                lend_ripgrep(each)
                opencode_config(each, "deepseek-flash", model=SEES_AND_THINKS)
            each.script(long_play(each, host, recover=each is rig), cache=True)
            typing = person(each, host, typed={"call_p0s6n0": ["TYPED-MID-TURN"]})
            each.run(host, *typing, prompt="FIRST-MESSAGE", dopt=each is rig, timeout_s=400)
    requests, stats = rig.model.steps, session_stats(rig)
    assert len(requests) == stats["bill"]["steps"] == 62
    assert 2 <= len(breaks(requests)) == stats["ageings"] <= 8
    assert len(requests[-1].results["call_p0s2n0"]) < len(answers(rig)[2]) / 2
    assert answers(rig)[60] == answers(rig)[2]
    true_percent = 100 * (1 - whole_bill(requests) / whole_bill(alone.model.steps))
    print(f"net {stats['bill']['net_percent']}, by the requests {true_percent:.2f}; aged at {breaks(requests)}")
    assert true_percent > 15

    rig.config("modes.ageing = false")  # a new turn is a likely time for one more batch
    rig.script(play())
    rig.run(host, *resume(rig, host), prompt="SECOND-MESSAGE")
    resumed = rig.model.steps[0]
    assert resumed.extends(requests[-1])
    history = "".join(resumed.history)
    prose = [f"PROSE-{number}." for number in range(2, 60)]
    assert [each for each in ("FIRST-MESSAGE", "TYPED-MID-TURN", "NESTED-RULE", *prose) if each not in history] == []
    assert history.count("SKILL-BODY") == 150
    assert '"type":"image' in history

    wait_until(lambda: not sidecars(rig))
    shutil.rmtree(rig.dopt_home)
    rig.script(play())
    rig.run(host, *resume(rig, host), prompt="THIRD-MESSAGE", dopt=False)
    without = rig.model.steps[0].results
    assert without["call_p0s2n0"] == requests[3].results["call_p0s2n0"] and "[dopt:" not in "".join(without.values())
    assert stats["bill"]["net_percent"] == pytest.approx(true_percent, abs=3)
