import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dopt.core.ageing.names import names, paths
from dopt.core.base.markers import MARKER
from dopt.core.store.results import Age
from tests.core.ageing.digests import digest, with_gutter

CODEX = "Chunk ID: a1\nWall time: 1.0 seconds\nProcess {}\nOriginal token count: 50\nOutput:\n"
BUILDING = "".join(f"   Compiling unit-{n} v0.{n}.0\n" for n in range(40))


def diff(path, added=("y", "z")):
    lines = "".join(f"+{line}\n" for line in added)
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1,{len(added)} @@\n--- x\n{lines}"


def test_a_diff_names_its_files_and_what_it_defines():
    text = diff("src/a.py", ["def refund(order):", "    pass"]) + diff("my docs/b.txt")
    assert digest("Bash", text, command="git diff").text().split("\n")[1:] == [
        "changes: src/a.py +2 -1, my docs/b.txt +2 -1",
        "+ def refund(order)",
    ]


def test_a_diff_that_was_cut_gets_no_counts():
    text = diff("a.py", "abcdef").removesuffix("+e\n+f\n")
    assert digest("Bash", text, command="git diff | head -9").body.lines[0] == "changes: a.py"


@pytest.mark.parametrize(
    "text",
    [
        "src/a.py:3:tax = 1\nsrc/a.py-4-x: 2\n--\nsrc/b.py:9:tax = 2\nsrc/b.py:12:tax += 1",
        "Found 3 matches\nsrc/a.py:\n  Line 3: tax = 1\n\nsrc/b.py:\n  Line 9: tax = 2\n\n  Line 12: tax += 1",
    ],
)
def test_a_search_keeps_whole_paths_and_line_numbers(text):
    assert digest("Grep", text, pattern="tax").text(Age.BRIEF).split("\n")[1] == "hits: src/a.py:3, src/b.py:9,12"


def test_a_list_says_how_many_entries_it_leaves_out():
    files = [f"src/shop/module_{n}.py" for n in range(200)]
    kept, _, more = digest("Glob", "\n".join(files), pattern="*").text().split("entries: ")[1].partition(" and ")
    assert kept.split(", ") == files[: 200 - int(more.removesuffix(" more"))]


def test_a_json_record_keeps_its_fields_with_numbers_as_written():
    text = '{"body": "%s", "state": "OPEN", "price": 1.10, "files": [{"path": "a/b.py"}]}' % ("word " * 900)
    shown = digest("mcp__tracker__get_issue", text, id="7").text()
    assert all(field in shown for field in ('state="OPEN"', "price=1.10", "files: 1 items", "a/b.py"))


def test_a_report_keeps_its_findings_and_the_id_to_resume_it_but_not_its_chatter():
    findings = [f"### {n}. Leak number {n}\n\n" + "It loses data whenever the pool is full. " * 12 for n in range(4)]
    text = "\n\n".join(["Now let me write it up.", *findings, "```sh\n# no heading\n```\nagentId: a1b2 (to resume)"])
    for age in (Age.DIGEST, Age.BRIEF):
        shown = digest("Agent", text, prompt="review").text(age)
        assert all(f"Leak number {n}" in shown for n in range(4))
        assert "agentId: a1b2" in shown
        assert "let me" not in shown and "no heading" not in shown


@pytest.mark.parametrize(
    ("host", "tool", "text", "job"),
    [
        ("codex", "exec_command", CODEX.format("running with session ID 728") + BUILDING, "728"),
        ("codex", "wait", f"Script running with cell ID 31\nWall time 9 seconds\nOutput:\n{BUILDING}", "31"),
        (
            "codex",
            "wait",
            json.dumps({"wall_time_seconds": 1.5, "session_id": 55, "output": BUILDING}, separators=(",", ":")),
            "55",
        ),
        ("claude", "Bash", f"{BUILDING}Command running in background with ID: b7x. Output goes on.", "b7x"),
        ("claude", "Agent", "Async agent launched successfully.\nagentId: a69f (internal)\nIt works on.", "a69f"),
        ("dsh", "bash", f"{BUILDING}[still running after 60000ms; moved to background job bash-2]\nMore.", "bash-2"),
    ],
)
def test_what_had_not_ended_says_so_for_good_with_its_id(host, tool, text, job):
    assert f"still running then, id {job}," in digest(tool, text, host=host, command="make").text(Age.BRIEF)


def test_a_command_that_a_host_stopped_reads_as_failed():
    text = f"{BUILDING}\n\n<shell_metadata>\nterminated command after timeout 9 ms.\n</shell_metadata>"
    heading = digest("bash", text, host="opencode", command="make").text(Age.BRIEF).split("\n")[0]
    assert heading.startswith("[dopt: aged, failed") and "timeout 9 ms" in heading


def test_names_and_paths_are_those_that_cannot_be_guessed():
    text = f"Reading src\\sums.py: parseOrder failed at https://h.io/a/b.html, ordinary words, sum {'ab12' * 10}\n"
    assert {"sums.py", "parseOrder"} <= set(names(text))
    assert not {"ordinary", "ab12" * 10} & set(names(text))
    assert paths(text) == ["src\\sums.py"]
    assert paths("C:\\Program Files\\Git\\git.exe and START\\nsrc/a.py") == []


PATHS = st.lists(st.from_regex(r"\A/?([a-z]{1,9}/){1,4}[a-z_]{1,12}\.(py|ts)\Z"), min_size=1, max_size=40)
LISTINGS = {
    "rg -n x": lambda path: f"{path}:12:x = 1\n",
    "git diff": diff,
    "find .": lambda path: f"{path}\n",
    "git status": lambda path: f"\tmodified:   {path}\n",
    "make": lambda path: f"compiling {path} now\n",
}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(PATHS, st.sampled_from(sorted(LISTINGS)), st.sampled_from([Age.DIGEST, Age.BRIEF]))
def test_every_listed_path_is_one_of_the_originals_and_whole(files, command, age):
    shown = digest("Bash", "".join(map(LISTINGS[command], files)), command=command).text(age)
    listed = [word.split(":")[0].rstrip(",") for word in shown.split() if "/" in word]
    assert listed
    assert set(listed) <= set(files)


PIECES = st.sampled_from(
    ["def f(", "\n", "12\t", "diff --git a/x b/x\n", "a.py:1:", "FAIL", "]", "# ", "Line 3:", "\n\n", "{", '"', "\r"]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from(["Read", "Bash", "Grep", "Agent", "Other"]),
    st.lists(PIECES | st.text(max_size=5)),
    st.sampled_from(["a.py", "[id].ts", "a.md", "a.yml", "cat a.go", "make", "ls", "nl -ba a.cs"]) | st.text(),
    st.booleans(),
)
def test_any_text_has_a_digest_that_opens_with_its_marker(tool, pieces, subject, is_error):
    made = digest(tool, "".join(pieces), is_error, **{"command" if tool == "Bash" else "file_path": subject})
    for age in (Age.DIGEST, Age.BRIEF):
        assert MARKER.match(made.text(age))[0].endswith("; recover r7]")


def test_a_line_never_comes_without_its_heading_and_the_odd_row_stays():
    staged, unstaged = ([f"  modified: src/{kind}_{n}.py" for n in range(80)] for kind in ("old", "new"))
    lines = digest("Bash", "\n".join(["Staged:", *staged, "Not staged:", *unstaged]), command="git status").body.lines
    assert {line.partition(":")[0] for line in lines if "new_" in line} == {"Not staged"}
    rows = [*(f"old {n} is fine" for n in range(80)), "Later:", *(f"new {n} is late" for n in range(80))]
    lines = digest("Bash", "\n".join(rows), command="shop status").body.lines
    assert lines.index("Later:") < min(n for n, line in enumerate(lines) if "new " in line)
    pods = [f"web-{n}a 1/1 Running" for n in range(60)]
    pods[30] = "web-30a 0/1 CrashLoopBackOff"
    assert pods[30] in digest("Bash", "\n".join(pods), command="kubectl get pods").body.lines


def test_a_status_keeps_its_columns():
    text = "## main\n" + "".join(f" M src/module_{n}.py\n" for n in range(30))
    assert " M src/module_0.py" in digest("Bash", text, command="git status -sb").body.lines


def test_hits_without_a_file_are_not_put_under_another_files_name():
    lines = digest("Bash", "a.py:6:tax = 1\n---\n9:tax = 2", command="grep -n tax *.py; grep -n tax b.rs").body.lines
    assert lines[-2:] == ("hits that name no file:", "9: tax = 2")


def test_each_file_of_a_status_stays_under_its_own_heading():
    changed = "".join(f"\tmodified:   src/{name}.py\n" for name in ("cart", "tax", "ledger"))
    text = f'On branch main\nChanges not staged:\n  (use "git add")\n{changed}\nUntracked files:\n\tnotes.md\n'
    assert digest("Bash", text, command="git status").text().split("\n")[1:] == [
        "On branch main",
        "Changes not staged: modified: src/cart.py, modified: src/tax.py, modified: src/ledger.py",
        "Untracked files: notes.md",
    ]


def test_the_keys_that_a_lists_items_share_come_with_their_values():
    text = "\n".join(f'  {{\n    "id": "view_{n}",\n    "icon": "book"\n  }},' for n in range(30))
    assert '"id": "view_0"' in digest("Read", with_gutter(text, 40), file_path="package.json", offset=40).text()


def test_a_page_with_much_fenced_code_is_read_as_prose():
    text = "\n".join(f'## Step {n}\n\n```json\n{{\n  "a": {{\n  }}\n}}\n```\n' for n in range(4))
    assert "## Step 3" in digest("WebFetch", text, url="https://docs.example").text()
