import pytest

from tests.rig import call, play, step
from tests.rig.cache import CacheUse, Clock, PromptCache
from tests.rig.conversation import Conversation
from tests.rig.prompt import Prompt
from tests.rig.routes import CLAUDE, DEEPSEEK, GPT, HAIKU, KIMI


def text(letter, ttl=None, tokens=2000):
    mark = {"cache_control": {"type": "ephemeral", "ttl": ttl}} if ttl else {}
    return {"type": "text", "text": letter * 4 * tokens, **mark}


def prompt(*blocks, name=CLAUDE, **more):
    return Prompt("messages", {"model": name, "messages": [{"role": "user", "content": list(blocks)}], **more})


def size(letters):
    return prompt(*map(text, letters)).tokens


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def use(clock):
    cache = PromptCache(clock)
    return lambda *blocks, **more: cache.use(prompt(*blocks, **more))


def test_claude_keeps_entries_only_at_marks(use):
    assert use(text("a"), text("b")) == CacheUse()
    assert use(text("a", "5m"), text("b"), text("c", "5m"), text("d")) == CacheUse(0, size("abc"))
    assert use(text("a"), text("b"), text("c"), text("e", "5m")).read == size("abc")
    assert use(text("a"), text("b"), text("x", "5m")).read == size("a")


@pytest.mark.parametrize(("kind", "added", "hit"), [("text", 19, True), ("text", 20, False), ("tool_result", 50, True)])
def test_claude_looks_back_twenty_positions(use, kind, added, hit):
    use(text("a", "5m"))
    between = [{"type": kind, "text": str(n)} for n in range(added - 1)]
    assert bool(use(text("a"), *between, text("z", "5m")).read) == hit


@pytest.mark.parametrize(("ttl", "lifetime_s"), [("5m", 300), ("1h", 3600)])
def test_a_hit_starts_the_lifetime_again(use, clock, ttl, lifetime_s):
    reads = []
    for pause_s in (0, lifetime_s - 1, lifetime_s - 1, lifetime_s + 1):
        clock.advance(pause_s)
        reads.append(bool(use(text("a", ttl)).read))
    assert reads == [False, True, True, False]


def test_a_long_mark_on_what_was_read_lengthens_nothing(use, clock):
    use(text("a"), text("b", "5m"))
    assert use(text("a", "1h"), text("b", "1h")) == CacheUse(size("ab"))
    clock.advance(400)
    assert use(text("a", "1h"), text("b", "1h")).read == 0


def test_mixed_marks_are_billed_apart_and_expire_apart(use, clock):
    use(text("a", "1h"))
    mixed = text("a"), text("b", "1h"), text("c", "5m")
    assert use(*mixed) == CacheUse(size("a"), size("abc") - size("a"), size("ab") - size("a"))
    clock.advance(400)
    assert use(*mixed) == CacheUse(size("ab"), size("abc") - size("ab"))


def test_what_is_too_small_is_not_kept(use):
    assert use(text("a", "5m", tokens=900)) == use(text("a", "5m"), name=HAIKU) == CacheUse()


def test_claudes_key_has_the_model_and_the_effort_but_no_deferred_tool(use):
    system = [text("s", "5m")]
    whole = use(text("a", "5m"), system=system).written
    assert use(text("a", "5m"), system=system, tools=[{"name": "t", "defer_loading": True}]).read == whole
    assert 0 < use(text("a", "5m"), system=system, output_config={"effort": "max"}).read < whole
    assert use(text("a", "5m"), system=system, tools=[{"name": "t"}]).read == 0
    assert use(text("a", "5m"), system=system, name="claude-sonnet-5-5").read == 0


@pytest.mark.parametrize("name", ["gpt-5.5", DEEPSEEK, KIMI])
def test_others_match_any_prefix_and_bill_no_write(use, clock, name):
    assert use(text("a"), text("b"), name=name) == CacheUse()
    assert size("a") - 256 < use(text("a"), text("x"), name=name).read < size("a") + 10
    clock.advance(25 * 3600)
    assert use(text("a"), text("x"), name=name).read == 0


def test_later_gpt_matches_only_ends_of_requests_and_breakpoints(use):
    use(text("a"), text("b"), name=GPT)
    assert use(text("a"), text("b"), text("c"), name=GPT).read == size("ab")
    assert use(text("a") | {"prompt_cache_breakpoint": {"mode": "explicit"}}, text("x"), name=GPT).read == 0
    assert use(text("a"), text("y"), name=GPT).read == size("a")


def test_a_steps_pause_comes_before_its_request(model):
    model.script(play(step(call("look")), step(call("look")), step(call("look"), pause_s=400)), cache=True)
    talk = Conversation(model, "messages", CLAUDE)
    talk.body["system"] = [text("s", "5m")]
    talk.go_on(3)
    assert [bool(each.reply.cache_read) for each in model.steps] == [False, True, False]
    assert model.clock.now_s == 400
