import pytest

from dopt.core.ageing.planner import DIGEST_STEPS
from tests.harness import Harness, numbered, source

WORDS = "Leave the export alone, two teams read it every night. " * 12
STEPS = "".join(f"- [ ] move part {n} of the exporter to its new place\n" for n in range(12))
RULES = "".join(f"Never rename what part {n} of the billing code exports.\n" for n in range(12))
LOG = "\n".join(f"step {n * 7919 % 1000} of the build" for n in range(60))


def age(agent):
    """Far enough for a digest to age again."""
    agent.read(len(agent.history))
    agent.idle(DIGEST_STEPS)
    agent.command("age")
    assert "rewrite" in agent.step()


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "text", "is_error"),
    [
        ("claude", "Bash", {"command": "make"}, f"{LOG}\nTo go on, the user said:\n{WORDS}", False),
        ("claude", "Bash", {"command": "make"}, f"PreToolUse:Bash hook error: {WORDS * 9}", True),
        ("claude", "Edit", {"file_path": "a.py"}, f"The user doesn't want this edit. {WORDS * 9}", True),
        ("opencode", "read", {"filePath": "a.py"}, f"Refused with the following feedback: {WORDS}", False),
        ("dsh", "ask_user_question", {}, f'{{"answers": [{{"custom": "{WORDS}"}}]}}', False),
        ("codex", "request_user_input", {}, WORDS, False),
        ("codex", "exec", {"input": "text(await tools.request_user_input({}))"}, WORDS, False),
        ("pi", "bash", {"command": "make"}, WORDS, True),
        ("claude", "mcp__chat__confirm", {}, f'{{"user_response": "{WORDS}"}}', False),
        ("claude", "mcp__serena__read_memory", {}, WORDS, False),
        ("claude", "mcp__team__start", {}, RULES, False),
        ("claude", "Read", {"file_path": "C:\\repo\\.cursor\\rules\\style.mdc"}, WORDS, False),
        ("claude", "Read", {"file_path": "/repo/.github/copilot-instructions.md"}, WORDS, False),
        ("claude", "Read", {"file_path": "/repo/docs/house.md"}, RULES, False),
        ("claude", "Read", {"file_path": "/repo/docs/migration.md"}, numbered(STEPS), False),
        ("codex", "exec_command", {"cmd": "sed -n 1,200p ~/skills/review/SKILL.md"}, WORDS, False),
        ("claude", "Write", {"file_path": "/home/.claude/plans/a.md", "content": WORDS}, "Written", False),
        ("claude", "Bash", {"command": "echo " + "a " * 195}, LOG[:400], False),
    ],
)
def test_the_users_words_instructions_and_short_calls_never_age(engine, host, tool, arguments, text, is_error):
    agent = Harness(engine, host=host)
    call_id = agent.use(tool, text, is_error=is_error, **arguments)
    before = [part for part in agent.history if call_id in part]
    age(agent)
    age(agent)
    assert before and [part for part in agent.history if call_id in part] == before


@pytest.mark.parametrize("path", ["/repo/README.md", "/repo/planner.py", "/repo/docs/planet.md", "/repo/rules/tax.py"])
def test_other_files_age(engine, path):
    agent = Harness(engine)
    call_id = agent.use("Read", numbered(source(1)), file_path=path)
    age(agent)
    assert agent.shown(call_id).startswith("[dopt: aged")


def test_a_plan_ages_only_when_a_newer_copy_is_in_the_context(engine):
    agent = Harness(engine)
    first = agent.use("Read", numbered(STEPS), file_path="/repo/PLAN.md")
    agent.use("Read", "The file is unchanged.", file_path="/repo/PLAN.md")
    age(agent)
    assert agent.shown(first) == numbered(STEPS)
    second = agent.use("Read", numbered(STEPS.replace("move", "copy")), file_path="/repo/PLAN.md")
    age(agent)
    assert "repeated later" in agent.shown(first)
    assert "copy part 11" in agent.shown(second)


@pytest.mark.parametrize("aged_first", [False, True])
@pytest.mark.parametrize(
    ("tool", "arguments", "edits"),
    [
        ("Edit", {"file_path": "/repo/module_1.py", "old_string": "a", "new_string": "b"}, True),
        ("Bash", {"command": "sed -i 1d module_1.py"}, True),
        ("Bash", {"command": "cat /repo/module_1.py > copy.py"}, False),
        ("Edit", {"file_path": "/other/module_1.py", "old_string": "a", "new_string": "b"}, False),
    ],
)
def test_a_digest_says_when_its_file_has_been_edited_since(engine, aged_first, tool, arguments, edits):
    agent = Harness(engine)
    call_id = agent.read(1)
    if aged_first:
        age(agent)
        age(agent)
    agent.use(tool, "done", **arguments)
    age(agent)
    assert ("edited since" in agent.shown(call_id)) == edits


def test_a_written_plan_ages_once_its_approval_quotes_it(engine):
    agent = Harness(engine)
    written = agent.use("Write", "Written", file_path="/home/.claude/plans/a.md", content=STEPS)
    approved = agent.use("ExitPlanMode", f"The plan is approved:\n{STEPS}")
    agent.idle(3)
    agent.command("age")
    assert list(agent.step()["rewrite"]["calls"]) == [written]
    assert STEPS in agent.shown(approved)
