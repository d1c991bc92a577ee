from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dopt.core.billing.bill import bill_of
from dopt.core.config.model import Config
from dopt.core.logs.log import NotALog
from dopt.core.measure.replay import measure_log, replay
from dopt.core.store import results, sessions, totals
from dopt.core.store.database import Store
from tests.core.logs.writers import START, claude, claude_rows, codex, dsh, moves, pi, save


def test_a_replay_stays_in_the_store_as_an_ended_session_and_replaces_an_earlier_one(tmp_path, workspace, dopt_home):
    store, path = Store(None), tmp_path / "a.jsonl"
    for steps in (3, 5):
        measured = replay(save(path, claude(moves(steps), cwd=str(workspace))), Config(), store)
    session = sessions.find(store, measured.session)
    assert (session.id, session.host, session.workspace, session.title) == (
        "s1",
        "claude",
        str(workspace),
        "Fix the cart",
    )
    assert (session.started, session.updated, session.live) == (START, START + 40, False)
    assert len(results.of_session(store, "s1")) == bill_of(totals.read(store, totals.of_session("s1"))).steps == 5
    assert list(workspace.iterdir()) == [] and not dopt_home.exists()


def test_using_a_name_that_was_removed_costs_a_request(tmp_path):
    played = moves(60)
    played[0].output += "\n    # since 9f3c1d7e5a2b4c6d8e0f1a3b5c7d9e2f4a6b8c0d\n" + played[0].output.upper()

    def measured():
        return measure_log(save(tmp_path / "a.jsonl", claude(played)), Config(depth="extreme")).counted

    before = measured()
    played[-1].command = "git show 9f3c1d7e5a2b4c6d8e0f1a3b5c7d9e2f4a6b8c0d"
    after = measured()
    assert (before["count", "recoveries", "total"], after["count", "recoveries", "total"]) == (0, 1)
    key = ("model", played[0].model)
    assert after[*key, "usd"] > before[*key, "usd"]
    assert after[*key, "usd_without"] == pytest.approx(before[*key, "usd_without"])


def test_a_slow_answer_is_no_pause(tmp_path):
    store, rows = Store(None), claude(moves(2, lines=1))
    for row in rows[6:]:
        row["timestamp"] = replace(moves(1)[0], at=START + 900).time
    replay(save(tmp_path / "a.jsonl", rows), Config(), store)
    assert store.query("SELECT at FROM steps ORDER BY step") == [(START,), (START,)]


def test_savings_do_not_outlive_a_history_that_was_rewound(tmp_path):
    store = Store(None)
    rewound = replace(moves(1, seed=1)[0], cached=12_000, fresh=500)
    replay(save(tmp_path / "a.jsonl", claude(moves(40)) + claude_rows(rewound)), Config(), store)
    (with_dopt, without), (before, before_without) = store.query(
        "SELECT prompt_tokens, without_tokens FROM steps ORDER BY step DESC LIMIT 2"
    )
    assert before < before_without and with_dopt >= without == 12_500


_VALUES = st.sampled_from([None, True, -1, 1e300, "", "\0", "\ud800", [], [None], [{}], {}, {"type": []}])


@settings(max_examples=150)
@given(st.sampled_from([claude, codex, dsh, pi]), st.data())
def test_no_misshapen_row_stops_a_replay(tmp_path_factory, write, data):
    rows = write(moves(2, lines=2))
    for _ in range(3):
        holder = data.draw(st.sampled_from(rows))
        while True:
            key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
            if not (holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 3))):
                break
            holder = holder[key]
        holder[key] = deepcopy(data.draw(_VALUES))
    path = save(tmp_path_factory.getbasetemp() / "misshapen.jsonl", rows)
    with suppress(NotALog):
        assert measure_log(path, Config(), only=frozenset(["bash"])).bytes_read == path.stat().st_size
