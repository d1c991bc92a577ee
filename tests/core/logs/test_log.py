import gzip
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.base.zstd import zstd
from dopt.core.calls.user_text import typed
from dopt.core.logs import rows as row_reading
from dopt.core.logs.entries import LoggedCompaction, LoggedMessage, LoggedResult, LoggedStep
from dopt.core.logs.log import EmptyLog, NotALog, SessionLog
from tests.core.logs.writers import WORKSPACE, claude, claude_rows, codex, dsh, lines, moves, pi, save

MOVES = moves(4, lines=3)
FORMATS = [
    ("claude", claude),
    *(("codex", partial(codex, style=style)) for style in ("current", "after", "before")),
    *(("dsh", partial(dsh, version=version)) for version in (0, 4)),
    ("pi", pi),
]


def of(log, kind):
    return [entry for _, entry in log if isinstance(entry, kind)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a log 日志.jsonl"


@pytest.mark.parametrize("host, write", FORMATS)
def test_every_format_tells_the_same_story(path, host, write):
    log = SessionLog(save(path, write(MOVES)))
    assert (log.host, log.header.session, log.header.workspace) == (host, "s1", WORKSPACE)
    assert [type(entry) for entry in of(log, LoggedMessage | LoggedStep | LoggedResult)] == [
        LoggedMessage,
        *[LoggedStep, LoggedResult] * 4,
    ]
    assert [
        (
            step.at,
            step.model,
            step.text,
            step.calls[0]["arguments"],
            step.usage.cache_read,
            step.usage.prompt,
            step.usage.output,
        )
        for step in of(log, LoggedStep)
    ] == [(m.at, m.model, m.text, {"command": m.command}, m.cached, m.cached + m.fresh, 40) for m in MOVES]
    assert [result.text for result in of(log, LoggedResult)] == [move.output for move in MOVES]
    assert (log.torn_lines, log.unknown_lines, log.with_dopt) == (0, 0, False)


def test_the_oldest_codex_log_has_steps_without_usage(path):
    log = SessionLog(save(path, codex(MOVES, style="bare")))
    assert [(len(step.calls), step.usage.prompt) for step in of(log, LoggedStep)] == [(1, 0)] * 4
    assert log.unknown_lines == 0


@pytest.mark.parametrize(
    "pack",
    [
        lambda rows: gzip.compress(b"".join(rows)),
        lambda rows: b"".join(map(zstd.compress, rows)),
        lambda rows: b"\xef\xbb\xbf" + b"\r\n".join(rows).strip(),
    ],
)
def test_a_packed_or_resaved_log_reads_like_a_plain_one(path, pack):
    plain = list(SessionLog(save(path, dsh(MOVES))))
    path.write_bytes(pack(lines(dsh(MOVES))))
    assert (list(log := SessionLog(path)), log.torn_lines) == (plain, 0)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
def test_a_log_that_breaks_off_gives_what_it_has_and_says_so(path, pack):
    path.write_bytes(b"".join(map(pack, lines(dsh(MOVES))))[:-30])
    log = SessionLog(path)
    assert (len(of(log, LoggedStep)), len(of(log, LoggedResult)), log.torn_lines) == (4, 3, 1)


def test_torn_unknown_and_endless_lines_are_counted_and_skipped(path, monkeypatch):
    monkeypatch.setattr(row_reading, "MAX_LINE_BYTES", 5000)
    rows = lines(claude(MOVES))
    rows[6:6] = [
        b'{"type": "us\n',
        b"[" * 4000 + b"\n",
        b"x" * 12_000 + b"\n",
        b'{"type": "new"}\n',
        b'{"type": "user"}\n',
    ]
    path.write_bytes(b"".join(rows))
    log = SessionLog(path)
    assert (len(of(log, LoggedStep)), log.torn_lines, log.unknown_lines) == (4, 3, 2)


def test_half_an_emoji_does_not_cost_a_line(path):
    (move,) = moves(1)
    move.output = "cut \ud83d"
    assert of(SessionLog(save(path, claude([move]))), LoggedResult)[0].text == move.output


def test_usage_that_is_repeated_partial_then_final_counts_once_with_its_last_value(path):
    text, call, result = claude_rows(MOVES[0])
    final = claude_rows(MOVES[0])[1] | {"uuid": "late"}
    final["message"]["content"][0]["id"] = "second"
    final["message"]["usage"] |= {"output_tokens": 900, "cache_creation": {"ephemeral_1h_input_tokens": 2000}}
    log = SessionLog(save(path, [text, call, result, final, *claude_rows(MOVES[1]), text, call, result]))
    first, _ = of(log, LoggedStep)
    assert (first.usage.output, first.usage.cache_write, first.usage.cache_write_1h) == (900, 10_000, 2000)
    assert len(first.calls) == len(of(log, LoggedResult)) == 2


def test_sidechains_in_one_file_are_told_apart_by_their_parents(path):
    rows = claude(MOVES[:1])
    chains = [[row for move in moves(2, seed, 3) for row in claude_rows(move, isSidechain=True)] for seed in (1, 2)]
    for chain in chains:
        for parent, row in zip(chain, chain[1:], strict=False):  # noqa: RUF007
            row["parentUuid"] = parent["uuid"]
    rows += [row for pair in zip(*chains, strict=True) for row in pair]
    agents = [agent for agent, entry in SessionLog(save(path, rows)) if isinstance(entry, LoggedStep)]
    assert sorted(agents) == ["", "1-0-0", "1-0-0", "2-0-0", "2-0-0"]


def test_a_subagents_file_names_its_parent(path):
    log = SessionLog(save(path, claude(MOVES, isSidechain=True, agentId="a7")))
    assert (log.header.session, log.header.parent, {agent for agent, _ in log}) == ("s1/a7", "s1", {""})


@pytest.mark.parametrize(
    "write, row",
    [
        (claude, {"type": "system", "subtype": "compact_boundary"}),
        (codex, {"type": "compacted", "payload": {}}),
        (dsh, {"type": "user/message", "data": {}, "surfaceOp": {"op": "replace"}}),
        (pi, {"type": "compaction"}),
    ],
)
def test_a_compaction_comes_after_the_step_before_it(path, write, row):
    assert [type(entry) for _, entry in SessionLog(save(path, [*write(MOVES), row]))][-3:] == [
        LoggedStep,
        LoggedResult,
        LoggedCompaction,
    ]


@pytest.mark.parametrize(
    "data", [b"hello\n", b'{"a": 1}\n', b"\x89PNG\0\xff", b"\x1f\x8b junk", '{"type": "x"}'.encode("utf-16")]
)
def test_a_file_that_is_no_log_is_named(path, data):
    path.write_bytes(data)
    with pytest.raises(NotALog, match=f"{path.name}: not a session log"):
        SessionLog(path)


def test_a_log_with_no_conversation_is_told_from_a_strangers_file(path):
    with pytest.raises(EmptyLog):
        SessionLog(save(path, [{"type": "summary", "leafUuid": "x"}]))


@given(st.text())
def test_only_the_hosts_wrapping_is_taken_from_a_message(text):
    assert typed(f"<system-reminder>a</system-reminder>\nso {text}") == f"so {text}"


def test_a_slash_command_reads_as_it_was_typed():
    wrapped = (
        "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>v2</command-args>"
    )
    assert typed(wrapped) == "/ship v2"
