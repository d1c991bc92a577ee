"""Runs a fresh result through the savings that are on. One list gives their order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dopt.core.base.markers import MARKER, result_numbers_in
from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import UnwrappedOutput, first_line, may_be_escaped, unwrap
from dopt.core.config.model import Config
from dopt.core.hosts.profile import Kind
from dopt.core.protocol.own_tools import own_tool
from dopt.core.savings.budget import cut_to_budget, names_tool, tool_budget
from dopt.core.savings.columns import shrink_columns
from dopt.core.savings.context_index import ContextIndex
from dopt.core.savings.dedupe import point_to_earlier, point_within
from dopt.core.savings.diffs import protect
from dopt.core.savings.elide import elide
from dopt.core.savings.json_layout import compact_json
from dopt.core.savings.layout import MINIFIED, TRIMMED, UNPADDED, with_marker
from dopt.core.savings.limits import within_limits
from dopt.core.savings.long_strings import clip_echoes, clip_encoded
from dopt.core.savings.numeric_runs import fold_counting
from dopt.core.savings.repeated_lines import fold_repeats
from dopt.core.savings.rows import Row, in_fields, joined, numbered, size
from dopt.core.savings.shared_starts import group_hits, group_paths, group_times
from dopt.core.savings.terminal import redraw, trim
from dopt.core.savings.unescape import counted, unescape

UNTOUCHED = (Kind.INSTRUCTION, Kind.RECOVER, Kind.TODO)
_ALWAYS = ""  # in place of a mode, for a step that changes no text

Change = Callable[[list[Row]], list[Row]]
Stage = tuple[str, Change]  # with the mode that switches it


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
    ungrouped: str = ""  # where headings say what lines start with: the text with those starts put back


def shorten(
    host: str, call: Call, text: str, is_error: bool, number: int, policy: Policy, seen: ContextIndex
) -> Shortened:
    least_gain = max(1, policy.config.min_gain)
    if len(text) <= least_gain or not policy.modes or _left_alone(call, text, policy.config):
        return Shortened(text)
    output = unwrap(host, call, text, is_error)
    lines, first = output.body.split("\n"), output.head.count("\n") + first_line(host, call, text)
    escaped = "\\" in output.body and may_be_escaped(host, call, output.body)
    rows = counted(lines, first, call.reading) if escaped else numbered(lines, first)
    removed: dict[str, int] = {}
    faults = []
    chars = len(output.body) + 1
    for mode, stage in _stages(call, output, number, policy, seen, seen.repeats.is_repeat(call, text)):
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
    grouped = any(row.start for row in rows)
    ungrouped = joined([row.saying(row.start + row.text) for row in rows]) if grouped else ""
    return Shortened(output.head + joined(rows) + output.tail, removed, pointers, tuple(faults), ungrouped)


def _left_alone(call: Call, text: str, config: Config) -> bool:
    if call.kind in UNTOUCHED or any(names_tool(name, call) for name in config.leave_alone):
        return True
    # Text that holds a marker has been here before, and a second marker would name the wrong lines.
    # Our own shell also marks a timeout or a restart, but those markers name no result.
    was_shortened = result_numbers_in(text) if own_tool(call.tool) else MARKER.search(text)
    return not within_limits(text) or bool(was_shortened)


def _stages(
    call: Call, output: UnwrappedOutput, number: int, policy: Policy, seen: ContextIndex, asked_again: bool
) -> list[Stage]:
    config, failed = policy.config, output.failed
    own_budget = tool_budget(call, config)
    budget = int((own_budget or policy.budget_chars) * (config.error_factor if failed else 1))
    may_shorten = not asked_again and (call.reading or not call.filtered)
    may_lay_out = may_shorten and not call.reading
    may_cut = may_lay_out and len(output.body) > budget
    is_complaint = call.reading and failed and not call.command  # a tool's own is said in full
    stages: list[tuple[bool, str, Change]] = [
        (True, "json", lambda rows: unescape(rows, call.reading)),
        (not call.reading, "terminal", redraw),
        (may_lay_out, _ALWAYS, protect),
        (may_lay_out, "terminal", with_marker(trim, TRIMMED)),
        (may_lay_out, "json", with_marker(compact_json, MINIFIED)),
        (may_cut, "elide", lambda rows: elide(rows, budget, number, failed=failed, is_answer=call.answer)),
        (may_cut and call.receipt, "elide", lambda rows: clip_echoes(rows, number)),
        (may_cut, "elide", lambda rows: clip_encoded(rows, number)),
        (may_lay_out, "columns", with_marker(shrink_columns, UNPADDED)),
        (may_lay_out, "repeated_lines", fold_repeats),
        (may_lay_out, "numeric_runs", fold_counting),
        (may_lay_out, _ALWAYS, in_fields),
        (may_shorten and own_budget is not None, "elide", lambda rows: cut_to_budget(rows, budget, config, number)),
        (may_shorten and not is_complaint, "dedupe", lambda rows: point_to_earlier(rows, call, number, seen)),
        (may_cut, "dedupe", lambda rows: point_within(rows, call, number)),
        (may_shorten and call.searches, "columns", group_hits),
        (may_lay_out, "columns", group_times),
        (may_lay_out, "columns", group_paths),
    ]
    return [(mode, change) for applies, mode, change in stages if applies]
