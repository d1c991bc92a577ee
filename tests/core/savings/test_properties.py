import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from dopt.core.base.markers import MARKER
from dopt.core.calls.outputs import lines
from dopt.core.savings.columns import shrink_columns
from dopt.core.savings.json_layout import LINES_TABLE, TABLE, compact_json
from dopt.core.savings.numeric_runs import fold_counting
from dopt.core.savings.repeated_lines import fold_repeats
from dopt.core.savings.rows import in_fields, joined, numbered
from dopt.core.savings.shared_starts import group_hits, group_paths
from dopt.core.savings.terminal import redraw, trim
from tests.core.savings.arrival import MODES, RANGE, Context, build_log, source, ungrouped, with_numbers, word

bits = st.sampled_from(
    [
        *'{}[]",:\\ \t\r\n\0\x08\x07',
        "\ud800",
        "错误",
        "\x1b[31m",
        "\x1b[2A",
        "\x1b",
        "   ",
        "12",
        "007",
        "error",
        "a/b/",
    ]
)
noise = st.lists(bits | st.text(max_size=4), max_size=12).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | noise,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(noise, inner, max_size=4)
        | st.lists(
            st.fixed_dictionaries({"a_rather_long_key": inner, "another_long_key": inner}), min_size=3, max_size=6
        )
    ),
    max_leaves=25,
)
count = st.integers(1, 40)
blocks = st.one_of(
    st.builds(lambda line, times: [line] * times, noise, count),
    st.builds(
        lambda text, start, step, width, times: [f"{text} unit {start + n * step:0{width}} of 9" for n in range(times)],
        *(noise, st.integers(-20, 120), st.integers(-3, 11), st.integers(1, 4), count),
    ),
    st.builds(lambda times: [f"{word(n):<14}{n * n:>9}     {word(n)}" for n in range(times)], count),
    st.builds(lambda text, times: [f"src/some/folder/a.py:{n * n}:{text}" for n in range(times)], noise, count),
    st.builds(lambda value, indent: json.dumps(value, indent=indent).split("\n"), values, st.sampled_from([None, 2])),
    st.builds(lambda times: [json.dumps({"exit_code": 0, "output": "\n".join(build_log(times))})], count),
    count.map(build_log),
)
texts = st.lists(blocks, max_size=6).map(lambda parts: "\n".join(line for part in parts for line in part))
mode_sets = st.sets(st.sampled_from(MODES), min_size=1)
STAGES = [redraw, trim, compact_json, shrink_columns, fold_repeats, fold_counting, in_fields, group_paths, group_hits]


def through(stage, text):
    return joined(stage(numbered(text.split("\n"))))


@settings(max_examples=60)
@given(texts)
def test_no_stage_grows_text_and_a_second_pass_changes_nothing(text):
    for stage in STAGES:
        once = through(stage, text)
        assert len(once) <= len(text), stage
        assert through(stage, once) == once, stage


@given(texts, mode_sets, st.integers(0, 3000), st.booleans())
def test_the_whole_accounts_for_what_it_removed_and_a_second_pass_changes_nothing(text, modes, budget, failed):
    context = Context(*modes, budget=budget)
    shown = context.log(text, failed)
    assert len(text) - len(shown) == sum(context.last.removed.values())
    assert set(context.last.removed) <= modes
    assert shown == text or len(shown) <= len(text) - context.policy.config.min_gain
    assert Context(*modes, budget=budget).log(shown, failed) == shown


@given(texts)
def test_repeats_rebuild_their_input(text):
    rebuilt = []
    for line in through(fold_repeats, text).split("\n"):
        fold = re.fullmatch(r"\[dopt: the line above, (\d+) more times\]", line)
        rebuilt += [rebuilt[-1]] * int(fold[1]) if fold else [line]
    assert "\n".join(rebuilt) == text


@given(texts)
def test_counting_rebuilds_its_input(text):
    folded = through(fold_counting, text).split("\n")
    rebuilt = []
    for at, line in enumerate(folded):
        if not (fold := re.fullmatch(r"\[dopt: (\d+) lines between, step (.*)\]", line)):
            rebuilt.append(line)
            continue
        first, last = re.split("([0-9]+)", rebuilt[-1]), re.split("([0-9]+)", folded[at + 1])
        for n in range(1, int(fold[1]) + 1):
            parts = first[:]
            for place, step in zip(range(1, len(parts), 2), fold[2].split(", "), strict=True):
                width = len(first[place]) if len(first[place]) == len(last[place]) else 0
                parts[place] = str(int(first[place]) + n * int(step)).zfill(width)
            rebuilt.append("".join(parts))
    assert "\n".join(rebuilt) == text


@given(texts)
def test_shared_starts_rebuild_their_input(text):
    assert ungrouped(through(group_paths, text)) == ungrouped(through(group_hits, text)) == text.split("\n")


@given(texts)
def test_columns_change_only_the_length_of_gaps(text):
    assert re.sub("  +", "  ", through(shrink_columns, text)) == re.sub("  +", "  ", text)


def without_tables(value):
    if isinstance(value, dict):
        return {key: without_tables(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if value[:1] == ["a table"]:
        return [dict(zip(value[1], map(without_tables, row), strict=True)) for row in value[2:]]
    return [without_tables(item) for item in value]


@given(values, st.sampled_from([None, 1, 4]))
def test_json_keeps_values_types_and_order(value, indent):
    text = json.dumps(value, indent=indent)
    compact = through(compact_json, text).replace(TABLE + "[", '["a table",')
    assert json.dumps(without_tables(json.loads(compact)), indent=indent) == text


@given(st.lists(st.integers() | noise, min_size=8, max_size=20))
def test_lines_of_json_keep_their_values(items):
    records = [{"the_first_key": item, "the_second_key": n} for n, item in enumerate(items)]
    heading, *rows = through(compact_json, "\n".join(map(json.dumps, records))).split("\n")
    keys = json.loads(heading.removeprefix(LINES_TABLE))
    assert [dict(zip(keys, json.loads(row), strict=True)) for row in rows] == records


@given(texts, st.integers(0, 600))
def test_each_line_is_shown_or_lies_in_a_range_that_recovers_it(text, budget):
    context = Context("elide", budget=budget)
    shown = context.log("Exit code 1\n" + text)
    covered = {n for _, first, last in RANGE.findall(shown) for n in range(int(first), int(last) + 1)}
    held = lines(context.host, context.call, "Exit code 1\n" + text)
    assert covered <= set(range(2, len(held) + 1))
    visible = set(lines(context.host, context.call, shown))
    assert all(n in covered or line in visible for n, line in enumerate(held, 1))


edits = st.lists(st.tuples(st.integers(0, 120), st.integers(0, 5), st.lists(noise, max_size=3)), max_size=5)


@given(edits)
def test_a_reread_can_be_rebuilt_from_the_first_read(changes):
    before = source(120)
    after = before[:]
    for at, removed, added in changes:
        after[at : at + removed] = [line.replace("\n", "") for line in added]
    context = Context()
    context.read("a.py", before)
    rebuilt = []
    for line in context.read("a.py", after).split("\n"):
        if MARKER.fullmatch(line):
            first, last, were = re.match(r"\[dopt: lines (\d+)-(\d+)(?: \(were (\d+))?", line).groups()
            held = before[int(were or first) - 1 :][: int(last) - int(first) + 1]
            rebuilt.append(with_numbers(held, int(first)))
        else:
            rebuilt.append(line)
    assert context.last.pointers == {1}
    assert "\n".join(rebuilt) == with_numbers(after)
