"""Every host with every family of model, against a model that refuses what the real one would."""

import pytest

from tests.hosts.claude import breaks, build_script, module, session_of
from tests.hosts.plugins import BOTH, bash
from tests.hosts.test_scenario import HOSTS
from tests.rig import PAIRS, play, step
from tests.rig.routes import CLAUDE, DEEPSEEK, GPT, HAIKU, KIMI

pytestmark = pytest.mark.host
REFUSING = [
    ("claude", CLAUDE),
    ("codex", GPT),
    ("pi", CLAUDE),
    ("pi", GPT),
    *(pair for pair in PAIRS if pair[0] in BOTH),
]


def work(rig, host, model):
    """A log, some reads, a higher tier and an ageing, all with reasoning."""
    shell = HOSTS[host].shell_for(model)
    commands = [build_script(rig)[0], *(f"cat {module(rig, n)}" for n in range(5)), "true", "true"]
    before = {2: lambda _: rig.dopt("level", 2), 6: lambda _: rig.dopt("age")}
    return [
        step(shell(command), thinking=f"THOUGHT-{n}.", before=before.get(n, lambda _: None))
        for n, command in enumerate(commands)
    ]


@pytest.mark.parametrize(("host", "model"), [pair for pair in PAIRS if pair[1] != HAIKU])
def test_history_ages_in_the_way_that_the_model_accepts(rig, host, model):
    rig.script(play(*work(rig, host, model)))
    rig.run(host, *HOSTS[host].flags, model=model)
    last = rig.model.steps[-1]
    assert len(rig.model.steps) == 9 and not rig.model.warnings
    assert "[dopt: aged" in last.text and "dopt protocol 2" in last.text
    assert ("THOUGHT-1." in last.text) == (model in (DEEPSEEK, KIMI)) and "THOUGHT-7." in last.text


@pytest.mark.parametrize("host", HOSTS)
def test_nothing_before_an_unknown_models_reasoning_is_edited(rig, host):
    rig.script(play(*work(rig, host, "acme-1")))
    rig.run(host, *HOSTS[host].flags, model="acme-1", level=1)
    assert breaks(rig.model.steps) == [] and "THOUGHT-1." in rig.model.steps[-1].text
    assert "acme-1" in rig.dopt("--session", session_of(rig), "status")


@pytest.mark.parametrize(("host", "model"), REFUSING)
def test_the_agent_finishes_though_every_edit_is_refused(rig, host, model):
    def is_edited(request):
        history = "".join(each for each in request.history if "additional_tools" not in each)
        return "[dopt: " in history or "dopt protocol" in history

    rig.script(play(*work(rig, host, model)), refuse=lambda request: is_edited(request) and "No edits here.")
    done = rig.run(host, *HOSTS[host].flags, model=model)
    assert "No edits here" not in done.stdout + done.stderr
    steps = rig.model.steps
    assert len(steps) == 9 and all(steps[at].tools != steps[at - 1].tools for at in breaks(steps))  # the new tier's
    status = rig.dopt("--session", session_of(rig), "status")
    assert all(kind in status for kind in ("shortening", "the protocol", "ageing")) and model in status
    stats = rig.dopt("stats", "--json")["session"]
    assert (stats["removed_chars"], stats["ageings"]) == (0, 0)

    rig.script(play(*work(rig, host, model)[:4]), refuse=lambda request: is_edited(request) and "No edits here.")
    rig.run(host, *HOSTS[host].flags, model=model)
    assert not rig.model.refusals


@pytest.mark.parametrize(("host", "model"), REFUSING)
def test_a_refusal_that_no_edit_caused_reaches_the_host_and_stops_nothing(rig, host, model):
    def refuse(request):
        return len(request.results) == 2 and "Not today."

    rig.script(play(*work(rig, host, model)), refuse=refuse, expect_refusals=True)
    done = rig.run(host, *HOSTS[host].flags, model=model, check=False)
    assert "Not today" in done.stdout + done.stderr
    assert rig.dopt("--session", session_of(rig), "status", "--json")["problems"] == []


@pytest.mark.parametrize("host", BOTH)
def test_a_change_of_tools_waits_through_a_resume_until_it_is_free(rig, host):
    fetch = {"dsh": "web_fetch", "opencode": "webfetch"}[host]
    again = [bash("true", before=lambda _: rig.dopt("age")), bash("true")]
    rig.config("modes.defer = false")
    rig.script(play(*again, match="AGAIN"), play(*work(rig, host, CLAUDE)[:6]))
    rig.run(host, model=CLAUDE, level=2)
    rig.config(f'hidden_tools = ["{fetch}"]\nmodes.defer = false')
    rig.run(host, *HOSTS[host].resume(rig), prompt="AGAIN", model=CLAUDE, level=0)
    steps = rig.model.steps
    assert breaks(steps) == [8]
    assert [(fetch in each.tools, "claim" in each.tools) for each in steps[7:9]] == [(True, True), (False, False)]


@pytest.mark.parametrize("host", BOTH)
def test_a_model_that_thinks_once_a_turn_ages_only_between_turns(rig, host):
    thinks = ["--variant", "high"] if host == "opencode" else []
    rig.script(play(bash("true"), match="AGAIN"), play(*work(rig, host, HAIKU)))
    rig.run(host, *thinks, model=HAIKU, level=2)
    rig.run(host, *thinks, *HOSTS[host].resume(rig), prompt="AGAIN", model=HAIKU)
    assert rig.model.steps[0].prompt.thinking_is_manual
    assert breaks(rig.model.steps) == [9] and rig.model.warnings == []
