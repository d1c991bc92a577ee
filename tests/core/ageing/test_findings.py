import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dopt.core.store.results import Age
from tests.core.ageing.digests import digest

# How tools report a failure, and the words in it that name the cause.
FAILURES = [
    (
        "E       assert 3 == 4\nFAILED tests/test_a.py::test_tax - assert 3 == 4\n=== 1 failed, 5 passed in 2s ===",
        "3 == 4",
    ),
    (
        "test tax ... FAILED\nthread 'tax' panicked at src/lib.rs:9:5:\nthe sum is wrong\n"
        "test result: FAILED. 8 passed; 1 failed\nrunning 0 tests\ntest result: ok. 0 passed; 0 failed",
        "the sum is wrong",
    ),
    ("--- FAIL: TestTax (0.00s)\n    tax_test.go:12: got 3, want 4\nFAIL\nok  \tshop/cart\t0.1s", "got 3, want 4"),
    ("error[E0308]: mismatched types\n --> src/a.rs:2:5\nerror: could not compile `a`", "types --> src/a.rs:2:5"),
    ("a.c:3:1: warning: unused x\na.c:9:2: error: 'y' undeclared\nmake: *** [Makefile:2: a] Error 1", "'y' undeclared"),
    (
        "/src/a.js\n  1:5  warning  'a' is unused\n/src/b.js\n  2:1  error  'q' is not defined\n✖ 2 problems (1 error)",
        "/src/b.js 2:1  error  'q' is not defined",
    ),
    (
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    log.error("no")\nshop.Closed: after six',
        "shop.Closed: after six",
    ),
    ("[ERROR] /src/A.java:[3,9] cannot find symbol\n[INFO] BUILD FAILURE\n[ERROR] Re-run Maven", "cannot find symbol"),
    (
        "a.StartException: no app\n\tat a.B.c(B.java:1)\nCaused by: a.BeanException: no bean\n\tat a.D.e(D.java:2)\n"
        "Caused by: a.SqlException: no column rate",
        "no column rate",
    ),
    ("==7==ERROR: AddressSanitizer: heap-use-after-free\n  Left alloca redzone: ca\n==7==ABORTING", "use-after-free"),
    ("There was 1 failure:\n1) CartTest::testTax\nFailed asserting that 700 is 701.\nFAILURES!", "700 is 701"),
    ("╷\n│ Error: no version 14.1\n│ \n│   on db.tf line 41\n╵", "no version 14.1 on db.tf line 41"),
    ("npm error code ETARGET\nnpm error notarget No matching version for a@9\nnpm error A complete log", "a@9"),
]
NOISE = st.lists(
    st.sampled_from(
        ["Compiling unit-{} v1.0", "test case_{} ... ok", "    at run (lib/a.js:{}:1)", "PASS a{}.test.js"]
    ),
    max_size=60,
).map(lambda lines: [line.format(n) for n, line in enumerate(lines)])
PREFIXES = ["", "2026-03-01T10:00:00.1234567Z ", "test (3.12)\tRun make\t2026-03-01T10:00:00.1234567Z ", "[web:test] "]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(FAILURES), NOISE, NOISE, st.sampled_from(PREFIXES), st.booleans(), st.booleans())
def test_a_failure_and_its_cause_survive_every_ageing(failure, before, after, prefix, has_exit_code, repeated):
    text = "\n".join(prefix + line for line in [*before, *failure[0].split("\n"), *after])
    made = digest("Bash", f"Exit code 2\n{text}" if has_exit_code else text, has_exit_code, command="make | tail -200")
    for age in (Age.DIGEST, Age.BRIEF):
        heading = made.text(age, repeated=repeated).split("\n")[0]
        assert failure[1] in heading
        assert ("failed, exit 2" in heading) == has_exit_code
        assert "result: ok" not in made.text(age)


def test_a_real_test_run_keeps_its_counts_first_cause_and_failed_tests(tmp_path):
    tests = "".join(f"def test_case_{n}():\n    assert {n} % 7, 'multiple of seven'\n" for n in range(1, 22))
    (tmp_path / "test_it.py").write_text(tests)
    options = ["-v", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    run = subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True, text=True)
    heading, _, details = digest("Bash", run.stdout, command="pytest -v | cat").text().partition("\n")
    assert all(words in heading for words in ("reports failures", "3 failed, 18 passed", "multiple of seven"))
    assert all(f"test_case_{n}" in heading + details for n in (7, 14, 21))


@pytest.mark.parametrize("cause", ["Die Datei fehlt im Archiv", "lockfile is out of date", "Error: no space left"])
def test_a_ci_log_is_read_for_its_failed_step(cause):
    lines = [
        *("##[group]Run ./setup", "shell: bash", "##[endgroup]", "error: cache miss, going on"),
        *("##[group]Run ./check", 'echo "::error::in the script"', "shell: bash", "##[endgroup]"),
        *(f"checked file_{n}.txt" for n in range(300)),
        *(cause, "##[error]Process completed with exit code 1."),
        *("Post job cleanup.", "fatal: not a repository", "Cleaning up orphan processes"),
    ]
    text = "\n".join(f"build\tcheck\t2026-03-01T10:00:00.1234567Z {line}" for line in lines)
    made = digest("Bash", text, command="gh run view 1 --log")
    assert made.text(Age.BRIEF) == f"[dopt: aged, reports failures, 313 lines; recover r7] {cause}"
    assert not any(words in made.text() for words in ("cache miss", "in the script", "not a repository"))


def test_the_odd_error_is_not_crowded_out_and_the_rest_are_counted():
    lines = [f"src/m{n}.ts({n},1): error TS6133: 'v{n}' is never read." for n in range(50)]
    lines.insert(25, "src/db.ts(3,1): error TS2307: Cannot find module 'pg'.")
    shown = digest("Bash", "Exit code 2\n" + "\n".join(lines), True, command="tsc").text()
    assert "Cannot find module 'pg'" in shown
    assert f"and {51 - shown.count('error TS')} more" in shown


def test_a_failure_in_the_middle_of_a_huge_log_is_found():
    half = "a line of progress that says nothing at all, and goes on for a while without saying more\n" * 2600
    assert "FAIL: TestTax" in digest("Bash", f"{half}--- FAIL: TestTax (0s)\n{half}", command="make").text(Age.BRIEF)


def test_errors_that_passing_tests_print_do_not_make_a_failure():
    text = "Error: connection refused\ntest_reports_3_errors PASSED\n====== 12 passed in 1s ======"
    assert digest("Bash", text, command="pytest").text(Age.BRIEF).endswith("3 lines; recover r7] 12 passed in 1s")


def test_source_code_that_speaks_of_failures_has_none():
    made = digest("Bash", 'EXPECTED = """\nFAILED a.py::test_x\n1 failed\n"""', command="cat test_report.py")
    assert made.outcome.lines == () and not made.outcome.reports_failures


def test_a_build_that_fails_after_a_read_in_the_same_command_keeps_its_error():
    text = "fn total() {\n}\nsrc/a.rs:20:8: error: expected a value\nerror: could not compile `a`"
    assert "expected a value" in digest("Bash", text, command="cat src/a.rs; cargo check").text(Age.BRIEF)


def test_a_test_run_that_prints_json_events_keeps_its_failure():
    printed = ["=== RUN   TestTax", "    tax_test.go:12: got 3, want 4", "--- FAIL: TestTax (0.00s)", "FAIL"]
    text = "\n".join(f'{{"Time":"2027-01-04T10:00:00Z","Action":"output","Output":"{line}\\n"}}' for line in printed)
    assert "got 3, want 4" in digest("Bash", text, command="go test -json ./...").text(Age.BRIEF)


def test_expected_failures_are_no_failure():
    made = digest("Bash", "..x.s\nRan 386 tests in 1.8s\n\nOK (skipped=1, expected failures=2)", command="./runtests")
    assert not made.outcome.reports_failures
    assert "OK (skipped=1" in made.text(Age.BRIEF)


def test_checks_that_are_still_open_show_beside_those_that_passed():
    text = "✓ lint in 2m\n  ✓ Set up job\n  ✓ Run lint\n* windows (ID 7)\n  ✓ Set up job\n  * Run the tests"
    assert "* Run the tests" in digest("Bash", text, command="gh run watch 7").text()


def test_a_run_after_a_read_keeps_how_it_ended():
    text = "run:\n  timeout: 5m\nok  \tshop/cart\t0.2s\n0 issues."
    assert "0 issues." in digest("Bash", text, command="cat lint.yml && make check").text(Age.BRIEF)


def test_a_job_that_only_passes_on_a_failure_is_not_its_cause():
    ended = "##[error]Process completed with exit code 1."
    jobs = {"lint": [*(f"checked part {n}" for n in range(9)), "advisories FAILED, bans ok", ended]}
    jobs["all"] = ["lint failed or was skipped", ended]
    text = "\n".join(f"{job}\tstep\t2026-03-01T10:00:00.1234567Z {line}" for job in jobs for line in jobs[job])
    assert digest("Bash", text, command="gh run view 1 --log-failed").text(Age.BRIEF).endswith("bans ok")


def test_a_failed_edit_gives_its_own_reason_and_not_the_text_that_it_quotes():
    text = "String to replace not found in file.\nString: the upload failed\nand cannot be resumed"
    assert digest("Edit", text, True, file_path="a.md").text().endswith("] String to replace not found in file.")


def test_a_label_with_no_value_is_not_joined_to_the_next_line():
    assert "EXIT: Listing" not in digest("Bash", "Built it\nEXIT:\nListing the files", command="./run").text()


def test_a_table_of_checks_keeps_one_that_is_pending():
    text = "\n".join(f"check-{n}\t{'pending' if n == 9 else 'pass'}\t{n}s" for n in range(30))
    assert "check-9\tpending" in digest("Bash", text, command="gh pr checks --watch").text()


def test_a_command_that_was_interrupted_gives_that_as_its_cause():
    made = digest("Bash", "Exit code 130\nWatching the run\nstill building\n^C", True, command="./watch")
    assert made.outcome.lines == ("^C",)
