"""The request editor, through what hosts and people do to a history."""

import random
import sqlite3
from contextlib import closing, contextmanager
from unittest.mock import Mock

import pytest

from dopt.core.engine import ager
from dopt.core.store.database import store_path
from tests.core.engine.requests.host import LEVELS, Host, build, read, write


@pytest.fixture
def host(make_engine):
    made = Host(make_engine, level=2)
    yield made
    assert (made.errors, made.refusals) == ([], 0)


def work(first):
    return [build(first), write(first), *(read(first + n) for n in range(5))]


def age(host):
    host.command("age")
    host.turn("Go on.")
    assert "[dopt: aged" in host.text


@contextmanager
def failing(table):
    """The store can no longer write to a table, as when the disk fills in the middle of an event."""
    with closing(sqlite3.connect(store_path(), isolation_level=None)) as other:
        other.execute(f"CREATE TRIGGER no_room BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'full'); END")
        yield
        other.execute("DROP TRIGGER no_room")


def test_a_retry_is_the_same_request_also_after_a_kill(host):
    host.turn("Build.", *work(0))
    host.say("Again.")
    host.step(build(9))
    host.command("age")
    first = host.request()
    assert "[dopt: aged" in host.text and host.request() == first
    host.kill_engine()
    assert host.request() == first and host.ageings == 1


def test_digests_are_made_while_the_model_answers(host, monkeypatch):
    made = Mock(wraps=ager.aged_forms)
    monkeypatch.setattr(ager, "aged_forms", made)
    host.say("Read.")
    host.step(read(0))
    host.request()
    assert made.call_count == 1
    host.step()
    assert made.call_count == 1


def test_a_rewind_to_before_an_ageing_keeps_the_cached_start_and_its_markers_recover(host):
    host.turn("Build.", *work(0))
    second = host.turn("More.", *work(10))
    age(host)
    aged = host.sent[-1]
    host.rewind(second)
    host.turn("Otherwise.")
    assert host.sent[-1][:-1] == aged[: len(host.sent[-1]) - 1]
    host.turn("Read.", read(13), read(14))
    assert "[dopt:" not in "".join(host.results[-2:])
    host.check_markers()


@pytest.mark.parametrize("prompt", ["Second.", "Another."])
def test_a_rewind_to_before_the_protocol_brings_it_again_once(make_engine, prompt):
    host = Host(make_engine)
    host.turn("First.")
    host.command("level 2")
    host.rewind(host.turn("Second.", read(0)))
    host.turn(prompt, read(1))
    assert host.tier == 2 and [kind for kind, _, _ in host.sent[-1]].count("protocol") == 1


@pytest.mark.parametrize("is_killed", [False, True])
def test_after_a_summary_from_here_a_changed_file_is_shown_and_not_pointed_at(host, is_killed):
    host.turn("Read.", read(0))
    changed = read(0, added="\n".join(f"LIMIT_{n} = 'a value that is new, number {n}'" for n in range(30)))
    host.summarise(host.turn("Change it.", changed))
    if is_killed:
        host.kill_engine()
    host.turn("Read it again.", changed)
    assert "number 17" in host.results[-1] and "Read of it" in host.results[-1]
    host.check_markers()


def test_a_summary_from_here_keeps_the_cached_start_and_its_protocol(host):
    host.turn("Build.", *work(0))
    start = host.sent[-1]
    host.summarise(host.turn("More.", *work(10)))
    host.turn("Go on.")
    assert host.sent[-1][: len(start)] == start and host.text.count("dopt protocol") == 1


def test_reasoning_that_was_away_during_an_ageing_goes_once_it_is_refused(make_engine):
    host = Host(make_engine)
    host.turn("Build.", *work(0))
    whole = host.items
    host.items = [item for item in whole if item["kind"] != "reasoning"]  # as for another model
    count = len(host.items)
    age(host)
    host.items = whole + host.items[count:]
    host.turn("Back to the first model.", build(9))
    assert "[dopt: aged" in host.text and "[dopt:" in host.results[-1] and host.refusals == 1


def test_a_pointer_gets_its_text_back_when_a_summary_takes_its_source(host):
    host.turn("Read.", read(0))
    second = host.turn("Again.", read(0))
    assert "[dopt:" in host.results[-1]
    host.summarise(0, second)
    host.turn("Go on.")
    assert host.results == [read(0)[2]] and host.tier == 2


def test_the_request_for_a_summary_reads_the_cache_and_changes_nothing(host):
    host.turn("Build.", *work(0))
    age(host)
    host.command("level 3")
    host.say("Summarise.")
    assert host.request(side=True)[: len(host.sent[-1])] == host.sent[-1]
    host.summarise()
    host.turn("Go on.", read(4))
    assert host.results == [read(4)[2]] and host.tier == 3
    assert host.recover("r1") == build(0)[2]


def test_a_fork_extends_its_source_and_then_goes_its_own_way(host):
    host.turn("Build.", *work(0))
    age(host)
    host.fork()
    host.turn("In the fork.")
    assert host.extends() and host.tier == 2
    host.turn("More.", *work(10))
    age(host)
    host.check_markers()


def test_a_fork_that_begins_with_a_summary_recovers_what_that_names(host):
    host.turn("Build.", build(0))
    host.fork()
    host.say("Summarise.")
    assert "recover r1" in str(host.request(side=True))
    host.summarise()
    host.turn("Go on.")
    assert host.recover("r1") == build(0)[2]


@pytest.mark.parametrize("level", [0, 1])
def test_a_prompt_that_is_typed_again_does_not_bring_back_an_old_tier(host, level):
    host.turn("continue")
    host.command(f"level {level}")
    host.turn("Build.")
    host.summarise()
    host.turn("Go on.")
    host.turn("continue")
    assert host.tier == level


def test_notes_for_one_prompt_do_not_hide_what_follows_it(make_engine, workspace):
    Host(make_engine, "earlier", workspace=str(workspace)).turn("The staging database is behind pgbouncer on 5544.")
    host = Host(make_engine, workspace=str(workspace))
    host.say("Build.")
    host.step(read(0), build(0))
    host.items[-2]["said"] = "Which port has the staging database behind pgbouncer?"
    host.step()
    assert "5544" in host.text and "[dopt:" in host.results[-1]


def test_results_with_one_call_id_keep_their_own_digests_when_a_summary_takes_the_first(make_engine):
    host = Host(make_engine, repeats_ids=True)
    host.turn("Build.", *work(0))
    host.summarise(0, host.turn("More.", *work(10)))
    host.turn("Yet more.", *work(20))
    age(host)
    host.check_markers()


@pytest.mark.parametrize("table", ["results", "shown", "edits"])
@pytest.mark.parametrize("is_resumed", [False, True])
def test_on_a_full_disk_requests_keep_their_last_form_and_new_text_stays_whole(make_engine, table, is_resumed):
    host = Host(make_engine, level=2)
    host.turn("Build.", *work(0))
    age(host)
    with failing(table):
        if is_resumed:
            host.kill_engine()
            host.reload()
        host.say("More.")
        for use in (build(20), build(21), read(22)):
            host.step(use)
            assert host.extends()
        assert host.errors and host.results[-2:] == [build(20)[2], build(21)[2]]
        host.check_markers()
    for use in (build(23), read(24)):
        host.step(use)
        assert host.extends()
    assert "[dopt:" in host.results[-1] and not host.refusals
    age(host)
    host.check_markers()


def act(host, chance):
    """One thing that happens between two requests. Gives whether the host has changed its history."""
    happening, turns = chance.randrange(22), [at for at, item in enumerate(host.items) if "said" in item]
    if happening == 0 and turns:
        host.rewind(chance.choice(turns))
    elif happening == 1 and turns:
        host.summarise(chance.choice(turns))
    elif happening == 2 and turns:
        host.summarise(0, chance.choice([None, *turns]))
    elif happening == 3:
        host.fork()
    elif happening == 4:
        host.reload()
    return happening <= 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_each_request_extends_the_last_and_tells_the_truth(make_engine, seed):
    chance, level = random.Random(seed), 1
    host = Host(make_engine, level=level, repeats_ids=seed % 4 == 3)
    host.before_event = lambda: chance.random() < 0.03 and host.kill_engine()
    host.turn("Begin.")
    for _ in range(14):
        session = host.session
        has_changed = act(host, chance) | act(host, chance)
        if chance.random() < 0.2 or (has_changed and host.session != session):
            host.command(f"level {(level := chance.choice(LEVELS))}")
        host.say(chance.choice(["continue", "yes", f"Do task {chance.random()}."]))
        for left in reversed(range(chance.randint(1, 4))):
            if chance.random() < 0.15:
                host.command("age")
            ageings, uses = host.ageings, [chance.choice([read, read, build, write])(chance.randrange(5))]
            uses += [read(chance.randrange(5))] if chance.random() < 0.3 else []
            host.step(*uses if left else ())
            assert has_changed or host.extends() or host.ageings > ageings
            assert host.tier == level
            has_changed = False
        host.check_markers()
    assert (host.errors, host.refusals) == ([], 0)
