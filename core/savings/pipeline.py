"""Runs a fresh result through the savings that are on. One list gives their order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dopt.core.base.markers import MARKER
from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import first_line, may_be_escaped, unwrap
from dopt.core.config.model import Config
from dopt.core.hosts.profile import Kind
from dopt.core.savings.budget import budget_for, names_tool, own_budget
from dopt.core.savings.columns import shrink_columns
from dopt.core.savings.context_index import ContextIndex
from dopt.core.savings.dedupe import point_to_earlier, point_within
from dopt.core.savings.diffs import protect
from dopt.core.savings.elide import elide
from dopt.core.savings.json_layout import compact_json
from dopt.core.savings.limits import within_limits
from dopt.core.savings.numeric_runs import fold_counting
from dopt.core.savings.repeated_lines import fold_repeats
from dopt.core.savings.rows import Row, in_fields, joined, numbered, size
from dopt.core.savings.shared_starts import group_hits, group_lines
from dopt.core.savings.terminal import redraw, trim
from dopt.core.savings.unescape import counted, unescape

UNTOUCHED = (Kind.INSTRUCTION, Kind.RECOVER, Kind.TODO)
_ALWAYS = ""  # in place of a mode, for a step that changes no text

Stage = tuple[str, Callable[[list[Row]], list[Row]]]


@dataclass(frozen=True)
class Policy:
    modes: frozenset[str]  # those that are on and may act
    budget_chars: int
    config: Config


@dataclass(frozen=True)
class Shortened:
    text: str
    removed: dict[str, int] = field(default_factory=dict)  # characters, by mode
    pointers: frozenset[int] = frozenset()  # the results whose text it relies on
    faults: tuple[str, ...] = ()  # stages that raised, and were skipped


def shorten(
    host: str, call: Call, text: str, is_error: bool, number: int, policy: Policy, seen: ContextIndex
) -> Shortened:
    least_gain = max(1, policy.config.min_gain)
    if len(text) <= least_gain or not policy.modes or _left_alone(call, text, policy.config):
        return Shortened(text)
    output = unwrap(host, call, text, is_error)
    lines, first = output.body.split("\n"), output.head.count("\n") + first_line(call, text)
    escaped = "\\" in output.body and may_be_escaped(host, call, output.body)
    rows = counted(lines, first, call.reading) if escaped else numbered(lines, first)
    removed: dict[str, int] = {}
    faults = []
    chars = len(output.body) + 1
    for mode, stage in _stages(call, output.failed, number, policy, seen):
        if mode and mode not in policy.modes:
            continue
        try:
            changed = stage(rows)
        except Exception as error:  # a fault in a saving must never cost the agent its result
            faults.append(f"{mode or 'arrival'}: {error!r}")
            continue
        gain = 0 if changed is rows else chars - size(changed)
        if gain > 0:
            removed[mode] = removed.get(mode, 0) + gain
        if gain > 0 or mode == _ALWAYS:
            rows, chars = changed, chars - gain
    if sum(removed.values()) < least_gain:
        return Shortened(text, faults=tuple(faults))
    pointers = frozenset(row.source for row in rows if row.source is not None)
    return Shortened(output.head + joined(rows) + output.tail, removed, pointers, tuple(faults))


def _left_alone(call: Call, text: str, config: Config) -> bool:
    if call.kind in UNTOUCHED or any(names_tool(name, call) for name in config.leave_alone):
        return True
    # Text that holds a marker has been here before, and a second marker would name the wrong lines.
    return not within_limits(text) or bool(MARKER.search(text))


def _stages(call: Call, failed: bool, number: int, policy: Policy, seen: ContextIndex) -> list[Stage]:
    def cut(rows: list[Row]) -> list[Row]:
        is_data = 2 * size([row for row in rows if _is_data(row)]) > size(rows)
        return elide(rows, budget_for(call, policy.config, policy.budget_chars, failed, is_data), number)

    opening: Stage = ("json", lambda rows: unescape(rows, call.reading))
    pointing: Stage = ("dedupe", lambda rows: point_to_earlier(rows, call, number, seen))
    if call.reading:
        wanted: list[tuple[Stage, bool]] = [
            (opening, True),
            (("elide", cut), own_budget(call, policy.config) is not None),
            (pointing, bool(call.command) or not failed),  # a tool's own complaint is said in full
            (("columns", group_hits), call.searches),
        ]
        return [stage for stage, applies in wanted if applies]
    return [
        opening,
        ("terminal", redraw),
        (_ALWAYS, protect),
        ("terminal", trim),
        ("json", compact_json),
        ("columns", shrink_columns),
        ("repeated_lines", fold_repeats),
        ("numeric_runs", fold_counting),
        (_ALWAYS, in_fields),
        pointing,
        ("elide", cut),
        ("dedupe", lambda rows: point_within(rows, call, number)),
        ("columns", group_lines),
    ]


def _is_data(row: Row) -> bool:
    return row.glued or row.text.lstrip().startswith(('{"', '["', '"'))
