"""What is particular to the real OpenCode."""

import sqlite3
from contextlib import closing

import pytest

from tests.hosts.claude import ERROR, answers, breaks, build_script, module, write
from tests.hosts.plugins import FIVE, GREET, bash, id_in, opencode_config, session_stats
from tests.rig import call, play, step
from tests.rig.routes import CLAUDE
from tests.rig.terminal import Terminal

pytestmark = pytest.mark.host


def reading(rig, number, **more):
    return step(call("read", filePath=module(rig, number)), **more)


def stored(rig):
    with closing(sqlite3.connect(rig.home / ".local/share/opencode/opencode.db")) as database:
        return "".join(data for (data,) in database.execute("SELECT data FROM part"))


def test_originals_stay_stored_and_the_users_inline_config_holds(rig):
    rig.config('hidden_tools = ["webfetch"]')
    inline = '{ // mine\n "permission": {"todowrite": "deny"}, "plugin": [], }'
    command, log = build_script(rig)
    body = "".join(f"line {number} of a long file\n" for number in range(300))
    rig.script(
        play(
            bash(command),
            step(call("write", filePath=str(rig.workspace / "long.txt"), content=body), thinking="THOUGHT."),
            bash('echo "$OPENCODE_CONFIG_CONTENT"'),
            *(bash("true") for _ in range(3)),
            bash("true", before=lambda _: rig.dopt("age")),
        )
    )
    rig.run("opencode", env={"OPENCODE_CONFIG_CONTENT": inline}, model=CLAUDE)
    requests = rig.model.steps
    assert not {"webfetch", "todowrite", *FIVE} & set(requests[0].tools) and "recover" in requests[0].tools
    assert answers(rig)[2].strip() == inline
    assert breaks(requests) == [7]
    assert [("line 150 of" in each.text, "THOUGHT" in each.text) for each in requests[6:]] == [
        (True, True),
        (False, False),
    ]
    kept = stored(rig)
    assert "[dopt:" not in kept and log[200] in kept and "line 150 of" in kept and "THOUGHT" in kept
    assert "glob" in rig.dopt("catalogue", "--session", "ses")


def test_no_reasoning_follows_a_change_of_tools(rig):
    rig.script(play(reading(rig, 1, thinking="THOUGHT."), reading(rig, 2, before=lambda _: rig.dopt("level", 1))))
    rig.run("opencode", model=CLAUDE)
    sent = [("shell_run" in each.tools, "THOUGHT" in each.text) for each in rig.model.steps[1:]]
    assert sent == [(False, True), (True, False)]


def test_a_deny_rule_holds_for_compound_commands(rig):
    opencode_config(rig, permission={"bash": {"*": "allow", "rm *": "deny"}, "external_directory": "deny"})
    write(rig, "x", "")
    refused = [
        "rm x",
        "cd . && rm x",
        "true; rm x",
        "echo $(rm x)",
        'echo "`rm x`"',
        "if true; then rm x; fi",
        "cd ..",
        "touch ../y",
    ]
    rig.script(
        play(
            step(*(call("shell_run", command=each) for each in refused)),
            step(call("custom_tool", action="save", **GREET | {"command": "true && rm {{who}}"})),
            step(call("custom_tool", action="run", name="greet", arguments={"who": "x"})),
            step(call("shell_run", command="echo 'a; rm x' | cat 2>&1")),
        )
    )
    rig.run("opencode", level=1)
    texts = [text for name, text in rig.model.steps[-1].results.items() if name[:9] in ("call_p0s0", "call_p0s2")]
    assert len(texts) == len(refused) + 1 and all("rule" in text for text in texts)
    assert (rig.workspace / "x").exists() and not (rig.folder / "y").exists()
    assert answers(rig)[3] == "a; rm x\n"


def test_what_the_rules_ask_about_does_not_run_unasked(rig):
    opencode_config(rig, permission={"bash": {"*": "ask", "echo *": "allow"}})
    rig.script(
        play(step(call("shell_run", command="echo fine")), step(call("shell_run", command="echo a && touch ran")))
    )
    done = rig.run("opencode", level=1, check=False)
    assert answers(rig)[0] == "fine\n"
    assert "touch ran" in done.stderr and "auto-rejecting" in done.stderr
    assert not (rig.workspace / "ran").exists()


def test_subagents_get_only_what_their_rules_allow(rig):
    narrow = {"mode": "subagent", "description": "Reads", "permission": {"*": "deny", "read": "allow"}}
    opencode_config(rig, agent={"narrow": narrow})
    command, log = build_script(rig)

    def delegate(kind, prompt):
        return step(call("task", description="Look", prompt=prompt, subagent_type=kind))

    rig.script(
        play(
            bash(command),
            lambda request: step(call("recover", id=id_in(request.results["call_p0s0n0"]), lines="200-200")),
            match="EXPLORER",
        ),
        play(reading(rig, 0), reading(rig, 0), match="NARROW"),
        play(delegate("explore", "EXPLORER"), delegate("narrow", "NARROW")),
    )
    rig.run("opencode", level=2)
    assert ERROR in answers(rig)[0] and answers(rig)[1] == log[199]
    last = [each for each in rig.model.steps if each.play == 1][-1]
    assert last.tools == ["read"] and "dopt protocol 2" in last.said
    assert "[dopt:" not in "".join(last.results.values())
    rows = rig.dopt("sessions", "--json")["sessions"]
    assert sorted((bool(row["parent"]), row["steps"]) for row in rows) == [(False, 3), (True, 3), (True, 3)]


def test_after_the_hosts_summary_the_protocol_is_back_and_nothing_points_to_what_went(rig):
    opencode_config(rig, model={"limit": {"context": 60_000, "output": 1000}}, compaction={"tail_turns": 0})
    overflow = bash("true", input_tokens=59_900)
    rig.script(play(reading(rig, 0), lambda request: step() if "A side answer" in request.text else overflow))
    rig.run("opencode", level=2)
    requests = rig.model.steps
    assert [each.said.count("dopt protocol 2") for each in requests] == [1, 1, 1, 1]
    assert requests[2].results == {} and requests[3].results == requests[1].results
    assert session_stats(rig)["host_summaries"] == 1


def test_the_slash_command_answers_without_the_model(rig):
    rig.script(play(final="FIRST-ANSWER"))
    with Terminal(rig, *rig.command("opencode", prompt=None)) as terminal:
        terminal.wait_for("Ask anything", 90)
        terminal.press("Tab")
        terminal.wait_for("Plan")
        terminal.enter("/dopt level deep")
        terminal.wait_for("3 deep", 60)
        assert rig.model.requests == []
        terminal.enter("Say hello")
        terminal.wait_for("FIRST-ANSWER", 60)
        assert "Plan" in terminal.screen and "Build" not in terminal.screen
    said = rig.model.steps[0].said
    assert "dopt protocol 3" in said and "3 deep" not in said and "level deep" not in said


def test_an_adapter_that_does_not_load_is_reported(rig):
    rig.script(play())
    assert "never attached" in rig.run("opencode", "--pure").stderr


def test_the_first_system_prompt_stays_and_its_changes_are_appended_also_across_a_resume(rig):
    write(rig, "AGENTS.md", "- Use tabs.\n- Be brief.\n")
    edit = bash("true", thinking="Hm.", before=lambda _: write(rig, "AGENTS.md", "- Use spaces.\n- Be brief.\n"))
    rig.script(play(bash("true"), match="AGAIN"), play(edit, bash("true", thinking="Hm.")))
    rig.run("opencode", model=CLAUDE, env={"TZ": "Pacific/Pago_Pago"})
    write(rig, ".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: NEW-SKILL\n---\nTidy up.\n")
    rig.run("opencode", "--continue", prompt="AGAIN", model=CLAUDE, env={"TZ": "Pacific/Kiritimati"})  # the next day
    steps = rig.model.steps
    assert len(steps) == 5 and breaks(steps) == []
    assert "<removed>\n- Use tabs.\n</removed>\n<added>\n- Use spaces.\n</added>" in steps[1].said
    assert [each.said.count("out of date") for each in steps] == [0, 1, 1, 2, 2]
    assert "NEW-SKILL" in steps[3].said and steps[3].said.count("Today's date") >= 2
    assert "out of date" not in stored(rig)


def test_an_agent_without_recover_takes_over_the_originals(rig):
    opencode_config(rig, agent={"bare": {"mode": "primary", "permission": {"recover": "deny"}}})
    command, log = build_script(rig)
    rig.script(play(match="AGAIN"), play(bash(command)))
    rig.run("opencode")
    rig.run("opencode", "--continue", "--agent", "bare", prompt="AGAIN")
    first, second = (each.results["call_p1s0n0"] for each in rig.model.steps[1:])
    assert "[dopt:" in first and second.split("\n")[:700] == log


def test_where_the_request_cannot_be_edited_the_hosts_messages_are(rig):
    opencode_config(rig)
    path = rig.home / ".config/opencode/opencode.json"
    path.write_text(path.read_text().replace("@ai-sdk/openai-compatible", "@ai-sdk/cerebras"))
    rig.config('hidden_tools = ["webfetch"]')
    ageing = [*(reading(rig, n) for n in range(4)), bash("true", before=lambda _: rig.dopt("age"))]
    rig.script(play(bash(build_script(rig)[0]), *ageing, bash("true")))
    rig.run("opencode", level=2)
    steps = rig.model.steps
    assert ERROR in answers(rig)[0] and len(answers(rig)[0]) < 8000
    assert breaks(steps) == [6] and "[dopt: aged" in steps[-1].results["call_p0s1n0"]
    assert steps[-1].said.count("dopt protocol 2") == 1 and "webfetch" not in steps[-1].tools
    assert "[dopt:" not in stored(rig)
