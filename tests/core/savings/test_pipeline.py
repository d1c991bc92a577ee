import json

import pytest

from dopt.core.calls.describe import describe
from dopt.core.calls.outputs import lines
from dopt.core.config.model import Config
from dopt.core.savings import pipeline
from dopt.core.savings.context_index import ContextIndex
from dopt.core.savings.limits import MAX_LINE_CHARS, MAX_RESULT_CHARS
from dopt.core.savings.pipeline import Policy, shorten
from dopt.core.savings.rows import MAX_ROWS
from tests.core.savings.arrival import MODES, RANGE, Context, build_log, source, with_numbers, word

LOG = "\n".join(build_log(700))


def with_middle(*middle):
    log = build_log(700)
    return "\n".join([*log[:350], *middle, *log[350:]])


def test_a_long_log_says_what_went_and_how_to_get_it():
    shown = Context().log(LOG)
    assert shown.split("\n") == [
        build_log(1)[0],
        "[dopt: 697 lines left out; recover r1 lines 2-698]",
        *build_log(700)[698:],
    ]


@pytest.mark.parametrize(
    "middle",
    [
        ["error[E0308]: mismatched types", "  --> src/a.rs:3:9", "   |", " 3 |     let a: u8 = b;", "   |      ^ here"],
        ["Traceback (most recent call last):", *(f'  File "{word(n)}.py", line 1' for n in range(20)), "KeyError: 'a'"],
        ["--- FAIL: TestSum (0.00s)", "    sum_test.go:9: got 3, want 4"],
        ["src/a.ts(3,1): error TS2304: Cannot find name 'b'."],
        ["   Compiling 模块 时发生错误：缺少分号"],
        ["   Compiling warning: unused import"],
        ["panic: nil map", "", "goroutine 1 [running]:", *[f"main.{word(1)}(0x1)", "\t/src/a.go:9 +0x1c"] * 6],
        ["X deploy (ubuntu) in 3m"],
        ["Report written to build/report.html"],
        ["[output truncated; full output: /tmp/spill-1.txt]", "[stderr]"],
    ],
    ids=lambda middle: middle[0][:20],
)
def test_errors_warnings_and_odd_lines_stay_with_their_context(middle):
    shown = Context().log(with_middle(*middle))
    assert "\n".join(middle) in shown
    assert len(shown) < 2000


def test_passing_tests_about_errors_are_routine():
    passes = "\n".join(f"ok {n} reports an error when {word(n)} is missing" for n in range(400))
    assert len(Context().log(passes)) < 1000


def test_a_failed_call_gets_twice_the_budget():
    text = "\n".join(build_log(100))
    budget = len(text) * 2 // 3
    assert Context(budget=budget).log(text) != text
    assert Context(budget=budget).log(text, is_error=True) == text
    assert Context(budget=budget, host="dsh").log(text + "\n[exit code: 1]") == text + "\n[exit code: 1]"
    assert Context(budget=budget, error_factor=1).log(text, is_error=True) != text


def test_a_listing_keeps_the_rows_that_a_log_would_lose():
    text = "\n".join(f"INFO package {word(n)} 1.{n * n}.0" for n in range(150))
    assert Context(budget=1500).run("kubectl -n prod get pods", text) == text
    assert Context(budget=1500).run("pip list", text) == text != Context(budget=1500).run("pip install .", text)


def test_head_and_tail_take_their_shares():
    text = "\n".join(f"{word(n)} {word(n * n % 997)}" for n in range(999))
    head, _, tail = Context(budgets={"bash": 2000}, head_ratio=0.1, tail_ratio=0.8).run("ls", text).partition("[dopt:")
    assert len(head) < 400
    assert 1500 < len(tail) < 1800


def test_errors_past_the_budget_of_a_tool_are_counted():
    errors = [f"src/{word(n)}.c:1: error: unknown type {word(n)}" for n in range(900)]
    shown = Context(budgets={"bash": 3000}).log("\n".join(errors))
    assert f", {900 - shown.count(': error: ')} naming an error or a warning;" in shown
    assert len(shown) < 3200


def test_a_budget_for_a_tool_that_reads_keeps_whole_lines():
    original = with_numbers([line * 20 for line in source(100)])
    shown = Context(budgets={"Read": 3000}).result("Read", {"file_path": "a.py"}, original)
    assert len(shown) < 4000
    assert all(RANGE.fullmatch(line) or line in original.split("\n") for line in shown.split("\n"))
    assert Context(budgets={"bash": 200}).run("cat a.py", original) == original


@pytest.mark.parametrize(
    ("host", "head", "tail"),
    [
        ("claude", "Exit code 2\n", "\n\n<system-reminder>\nAn order.  \n" + "x\n" * 900 + "</system-reminder>\n"),
        ("dsh", "", "\n[exit code: 3]\n\n(Omitted 9 bytes. Full formatted result stored at: /tmp/a.txt.)"),
        ("codex", "Chunk ID: 1a\nWall time: 1 seconds\nProcess exited with code 1\nOutput:\n", ""),
        ("mini-swe-agent", "<returncode>1</returncode>\n<output>\n", "\n</output>"),
    ],
    ids=lambda value: value[:12],
)
def test_the_hosts_own_words_stay_and_ranges_count_them(host, head, tail):
    text = head + LOG + tail
    shown = Context(host=host).log(text)
    assert shown.startswith(head)
    assert shown.endswith(tail)
    [(_, first, last)] = RANGE.findall(shown)
    assert RANGE.sub("\n".join(text.split("\n")[int(first) - 1 : int(last)]), shown) == text


def code_mode(context, command, output):
    envelope = json.dumps({"wall_time_seconds": 1.5, "exit_code": 0, "output": output}, separators=(",", ":"))
    text = f"Script completed\nWall time 1.5 seconds\nOutput:\n{envelope}"
    return text, context.result("exec", {"input": f'text(await tools.exec_command({{cmd: "{command}"}}))'}, text)


def test_escaped_output_is_treated_as_any_other():
    context = Context(host="codex")
    text, shown = code_mode(context, "make", with_middle('\x1b[31merror\x1b[0m: no "main"'))
    assert '\nerror: no "main"\n' in shown
    assert '"exit_code":0' in shown
    first = int(RANGE.findall(shown)[0][1])
    assert lines("codex", context.call, text)[first - 1] == build_log(700)[0]


def test_an_escaped_file_is_set_out_exactly():
    content = "\r\n".join(source(300))
    assert code_mode(Context(host="codex"), "cat a.py", content)[1].endswith("\n" + content)


@pytest.mark.parametrize("tool", ["Skill", "ExitPlanMode", "recover", "mcp__dopt__recover", "Agent", "TaskList"])
def test_instructions_reports_and_recoveries_are_not_cut(tool):
    assert Context().result(tool, {}, LOG) == LOG


def test_a_recovery_is_not_turned_into_a_pointer():
    context = Context()
    context.run("cat build.txt", LOG)
    assert context.result("dopt_recover", {"id": "r1"}, LOG) == context.run("dopt recover r1", LOG) == LOG


def test_a_tool_can_be_left_alone():
    assert Context(leave_alone=("Bash",)).log(LOG) == LOG
    assert Context(leave_alone=("shell_run",)).result("mcp__dopt__shell_run", {"command": "make"}, LOG) == LOG


def test_a_small_gain_is_dropped():
    text = "\x1b[32mThe build has finished, and all is well with it.\x1b[0m"
    assert Context().log(text) == text != Context(min_gain=5).log(text)


def test_with_every_mode_off_nothing_changes():
    call, policy = describe("dsh", "bash", {"command": "make"}), Policy(frozenset(), 10, Config())
    assert shorten("dsh", call, LOG, False, 1, policy, ContextIndex()).text == LOG


def test_a_stage_that_raises_is_skipped_and_named(monkeypatch):
    monkeypatch.setattr(pipeline, "fold_repeats", lambda rows: 1 / 0)
    call, policy = describe("dsh", "bash", {"command": "make"}), Policy(frozenset(MODES), 1500, Config())
    short = shorten("dsh", call, LOG, False, 1, policy, ContextIndex())
    assert short.faults == ("repeated_lines: ZeroDivisionError('division by zero')",)
    assert list(short.removed) == ["elide"]


@pytest.mark.parametrize(
    ("unit", "limit"),
    [("x" * 999 + "\n", MAX_RESULT_CHARS // 1000), ("1", MAX_LINE_CHARS), ("\n", MAX_ROWS - 1)],
    ids=["size", "line", "lines"],
)
def test_a_result_past_a_limit_passes_unchanged(unit, limit):
    assert len(Context().log(unit * limit)) < 5000
    assert Context().log(unit * (limit + 1)) == unit * (limit + 1)
