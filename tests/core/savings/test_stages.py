import json

import pytest

from dopt.core.savings.columns import shrink_columns
from dopt.core.savings.diffs import protect
from dopt.core.savings.json_layout import compact_json
from dopt.core.savings.rows import joined, numbered
from dopt.core.savings.terminal import redraw, trim
from tests.core.savings.arrival import Context, build_log, word

STAGES = {"terminal": lambda rows: trim(protect(redraw(rows))), "columns": shrink_columns, "json": compact_json}


def only(mode, text):
    return joined(STAGES[mode](numbered(text.split("\n"))))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;32mok\x1b[0m  \n  next\t\n\n\n\n", "ok\n  next\n"),
        ("10%\r55%\r100% 完成\r\ndone\r\n", "100% 完成\ndone\n"),
        ("\x1b]8;;https://example.com\x07link\x1b]8;;\x07", "link"),
        ("wait -\x08\\\x08|\x08done", "wait done"),
        ("a 1%\nb 1%\n\x1b[2A\x1b[2Ka 100%\n\x1b[2Kb 100%\nend", "a 100%\nb 100%\nend"),
        ("a 1%\nb 1%\n\x1b[2Aa 100%\r\x1b[2Bend", "a 100%\nb 1%\nend"),
        ("2027-01-04T10:00:00.1234567Z ^[[31mred^[[0m", "2027-01-04T10:00:00.1234567Z red"),
        ("as shown by cat -v: ^[[31m", "as shown by cat -v: ^[[31m"),
        ("1%\rerror: disk full\r2%", "error: disk full 2%"),
        ("E     - text  \nExpected: a \nother  ", "E     - text  \nExpected: a \nother"),
        ("@@ -1,2 +1,2 @@\n same  \n \n+new\t\nlog  ", "@@ -1,2 +1,2 @@\n same  \n \n+new\t\nlog"),
    ],
)
def test_terminal(text, shown):
    assert only("terminal", text) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("  NAME      AGE\n  web         1\n  queue      22", "  NAME  AGE\n  web  1\n  queue  22"),
        ("名称      状态\n网页      好\nqueue     ok", "名称  状态\n网页  好\nqueue  ok"),
        ("| a      |     |\n| b      | c   |\n|        | d   |", "| a  |  |\n| b  | c  |\n|  | d  |"),
        ("NAME    IN     OUT\nweb     1\nqueue          2", None),
        ("1 |     let x = 1;\n2 |     let y = 2;\n  |     ^^^", None),
        ("a     = 1\nbb    = 2\nccc   = 3", None),
    ],
)
def test_columns(text, shown):
    assert only("columns", text) == (shown or text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('before\n{\n  "a": 1.10,\n  "a": "\\u4e2d \\ud800"\n}\nafter', 'before\n{"a":1.10,"a":"中 \\ud800"}\nafter'),
        ('{\r\n    "Name":  "x"\r\n}', '{"Name":"x"}'),
        ('{\n  "torn": [1,\n', None),
        ("{\n  python: 'no'\n}", None),
        ('{"a": 1} and more', None),
        ("[ " * 65 + "]" * 65, None),
        ("[ " * 64 + "]" * 64, "[" * 64 + "]" * 64),
        ("[ " * 50_000 + "]" * 50_000, None),
    ],
    ids=lambda text: str(text)[:20],
)
def test_json(text, shown):
    assert only("json", text) == (shown or text)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (lambda rows: "\n".join(f"{word(n):<30}{word(n + 1):<30}x" for n in range(rows)), "table padding removed"),
        (lambda rows: json.dumps({word(n): {"a": [n]} for n in range(rows)}, indent=4), "JSON minified"),
        (lambda rows: "\n".join(f"{word(n):<60}" for n in range(rows)), "trailing blanks removed"),
    ],
)
def test_layout_changes_only_for_a_real_gain_and_says_so(written, said):
    assert Context().log(written(5)) == written(5)
    assert Context().log(written(50)).startswith(f"[dopt: {said}]\n")


def test_like_objects_become_a_table():
    text = json.dumps({"jobs": [{"name": "a", "conclusion": "ok", "number": n} for n in range(6)]})
    assert only("json", text).split("\n")[:2] == [
        '{"jobs":[dopt: objects as rows, keys first][["name","conclusion","number"],',
        '["a","ok",0],',
    ]


def test_folds_say_how_to_rebuild_them_without_recover():
    text = "\n".join(["waiting for the lock"] * 5 + [f"batch {n:03} of 50: {n * 20} rows" for n in range(1, 51)])
    assert Context("repeated_lines", "numeric_runs").log(text).split("\n") == [
        "waiting for the lock",
        "[dopt: the line above, 4 more times]",
        "batch 001 of 50: 20 rows",
        "[dopt: 48 lines between, step +1, 0, +20]",
        "batch 050 of 50: 1000 rows",
    ]


def test_a_line_that_breaks_the_count_stays():
    counted = [f"check {n}: {'9' if n == 30 else '0'} left" for n in range(60)]
    assert "check 30: 9 left" in Context("numeric_runs").log("\n".join(counted))


def test_a_listing_names_each_folder_once():
    paths = [f"/home/someone/project/src/{line.split()[1]}.py" for line in build_log(30)]
    shown = Context().result("Glob", {"pattern": "*.py"}, "\n".join(paths)).split("\n")
    assert shown[:2] == ['[dopt: next 30 lines start with] "/home/someone/project/src/"', "kakaka.py"]
