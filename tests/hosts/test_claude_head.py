"""What waits until it is needed in Claude Code: big tools, MCP instructions and, at a greater depth, listings."""

import json
import re

import pytest

from tests.hosts.claude import answers, bash, breaks, flags, ours
from tests.rig import call, play, step
from tests.rig.full_setup import SERVERS, fill_workspace, instructions_of, server_command

pytestmark = pytest.mark.host

RARE = ("Workflow", "ScheduleWakeup", "ReportFindings")


def full_setup(rig):
    """Gives the host's arguments."""
    fill_workspace(rig.workspace, "CLAUDE.md", ".claude", "name: {}")
    commands = {server: server_command(server) for server in SERVERS}
    servers = {server: {"command": program, "args": args} for server, (program, *args) in commands.items()}
    return ["--mcp-config", json.dumps({"mcpServers": servers})]


def load(*names):
    return step(call("ToolSearch", query=f"select:{','.join(names)}"))


@pytest.mark.parametrize(("is_full", "most"), [(False, 0.75), (True, 0.82)], ids=["bare", "full"])
def test_the_first_request_is_lighter_and_names_what_waits(rig, is_full, most):
    args = full_setup(rig) if is_full else []
    rig.script(play(), cache=True)
    for dopt in (False, True):
        rig.run("claude", *flags(), *args, dopt=dopt)
    alone, attached = rig.model.steps
    ratio = attached.reply.input_tokens / alone.reply.input_tokens
    print(f"first request with dopt, against without: {ratio:.3f}")
    assert ratio <= most
    assert all(name in alone.tools and name not in attached.tools and rf"\n{name}\n" in attached.text for name in RARE)
    assert {"Agent", "Skill", "Write", "Edit"} <= set(attached.tools) and ("END-OF-SKILL-7" in attached.text) == is_full


def test_what_is_loaded_runs_under_the_hosts_rules_and_keeps_the_prefix_through_a_resume(rig):
    args = [*full_setup(rig), *flags("Bash,mcp__wiki__get_file", permissions={"deny": ["mcp__wiki__update_file"]})]
    report = step(call("ReportFindings", findings=[]), thinking="THOUGHT.")
    wiki = [step(call(f"mcp__wiki__{verb}_file")) for verb in ("get", "create")]
    rig.script(
        play(load("mcp__cloud__get_file"), match="AGAIN"),
        play(load("ReportFindings"), report, load("mcp__wiki__get_file", "mcp__wiki__create_file"), *wiki),
    )
    rig.run("claude", *args)
    rig.run("claude", *args, "--continue", prompt="AGAIN")
    steps, got = rig.model.steps, answers(rig, 1)
    assert breaks(steps) == [] and "ReportFindings" in steps[1].tools and "rror" not in got[1]
    assert got[3] == "wiki ran get_file" and "ermission" in got[4]
    assert instructions_of("wiki").partition(". ")[0] in steps[0].text
    assert [each.text.count("LAST-RULE-OF-wiki") for each in steps] == [0, 0, 0, 1, 1, 1, 1, 1]
    assert "LAST-RULE-OF-cloud" in steps[-1].text and "LAST-RULE-OF-tracker" not in steps[-1].text


def test_listings_are_cut_only_at_a_greater_depth_and_can_be_recovered(rig):
    def recover_skills(request):
        after_skills = request.text.partition("- skill-9: ")[2]
        return step(ours("recover", id=re.search(r"recover (r\d+)", after_skills)[1]))

    rig.dopt("depth", "deep")
    rig.script(play(recover_skills, bash("true")))
    rig.run("claude", *flags(), *full_setup(rig))
    assert "- skill-7: " in rig.model.steps[0].text and "END-OF-SKILL-7" not in rig.model.steps[0].text
    assert "END-OF-SKILL-7" in answers(rig)[0]
