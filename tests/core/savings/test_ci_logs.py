"""Failed CI runs: the cause arrives, in at most half the text."""

import pytest

from dopt.core.store.results import Age
from tests.core.ageing.digests import digest
from tests.core.savings.arrival import Context, ungrouped
from tests.core.savings.outputs import FAILURES, many

PREFIXES = {
    "raw": "2027-01-04T10:{minute:02}:{second:02}.{fraction:07}Z ",
    "gh": "test (ubuntu, 3.12)\tUNKNOWN STEP\t2027-01-04T10:{minute:02}:{second:02}.{fraction:07}Z ",
}
FAILED = "##[error]Process completed with exit code 1."


def step(script, output):
    return [f"##[group]Run {script}", f"^[[36;1m{script}^[[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]", *output]


def chatter(count):
    """Lines of no template."""
    return [" ".join(many("{name}", 3 + n % 7, start=n * 11)) for n in range(count)]


def job(*steps):
    setup = ["Current runner version: '2.330.0'", *chatter(30)]
    cleanup = ["Post job cleanup.", *chatter(25), "Cleaning up orphan processes"]
    return [*setup, *(line for each in steps for line in each), *cleanup]


def printed(lines, prefix="gh"):
    times = ({"minute": n // 300, "second": n // 5 % 60, "fraction": n * 7919} for n in range(len(lines)))
    return "\n".join(PREFIXES[prefix].format(**time) + line for time, line in zip(times, lines, strict=True))


def arrived(text):
    return Context().run("gh run view 7 --log-failed", text)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("name", FAILURES)
def test_the_cause_arrives_in_half_the_text(name, prefix):
    failure = FAILURES[name]
    text = printed(job(step("./setup.sh", chatter(60)), step("make check", [*failure.lines, FAILED])), prefix)
    shown = arrived(text)
    assert [line for line in [*failure.needed, "Run make check", FAILED] if line not in shown] == []
    assert len(shown) < len(text) / 2


def test_kept_lines_keep_their_job_and_time():
    text = printed(job(step("make check", [*FAILURES["go"].lines, FAILED])))
    kept = [line for line in ungrouped(arrived(text)) if "[dopt:" not in line]
    assert set(kept) <= set(text.replace("^[[36;1m", "").replace("^[[0m", "").split("\n"))


def test_a_step_that_passed_keeps_its_title_and_its_errors_and_counts_its_warnings():
    install = step("npm ci", [*many("npm warn deprecated {name}@1.{n}.0", 200), "cannot write to the cache", "done"])
    shown = arrived(printed(job(install, step("npm test", [*chatter(20), FAILED]))))
    assert "Run npm ci" in shown
    assert "cannot write to the cache" in shown
    assert "200 naming an error or a warning" in shown


def test_a_step_that_only_reports_a_failure_keeps_the_step_before_it():
    checks = chatter(150)
    shown = arrived(printed(job(step("./check.sh | tee out", checks), step("test ! -s out", [FAILED]))))
    assert all(line in shown for line in checks)


def test_a_run_that_passed_keeps_what_its_steps_printed():
    report = [line.upper() for line in chatter(150)]
    shown = arrived(printed(job(step("./report.sh", report), step("true", []))))
    assert all(line in shown for line in report)


def test_a_step_that_the_host_cut_may_have_failed():
    before = [line.upper() for line in chatter(150)]
    cut = step("make", [*before, "…9000 tokens truncated…"])
    shown = arrived(printed(job(cut, step("make more", [*chatter(20), FAILED]))))
    assert all(line in shown for line in before)


def test_the_last_folded_group_of_a_failed_step_stays():
    groups = ["##[group]prepare", *chatter(150), "##[endgroup]", "##[group]verify", "zu wenig Platz", *chatter(9)]
    shown = arrived(printed(job(step("./ci.sh", [*groups, "##[endgroup]", FAILED]))))
    assert "zu wenig Platz" in shown
    assert chatter(150)[100] not in shown


def test_a_table_before_the_failure_stays():
    table = many("src/{name}.py    {value}     12    {n}%", 50)
    shown = arrived(printed(job(step("make", [*FAILURES["go"].lines, *table, "Coverage is too low", FAILED]))))
    assert all(row in shown for row in table)


def test_each_job_of_a_matrix_keeps_its_error():
    one = job(step("make", [*(line.upper() for line in chatter(80)), "error: no rule for shop.o", FAILED]))
    shown = arrived(printed(one) + "\n" + printed(one).replace("3.12", "3.13"))
    assert shown.count("error: no rule for shop.o") == 2
    assert "as above, but for time and job" in shown


INSTALL, SERVICE_LOG = chatter(250), [*chatter(20), "FATAL: role root does not exist"]
SERVICES = {
    "GitLab": lambda output: [
        *("Running with gitlab-runner 17.4.0", 'section_start:1:step_script\r\x1b[0KExecuting "step_script" stage'),
        *("$ ./install", *INSTALL, "$ ./check", *output, "Running after_script", "$ docker logs db", *SERVICE_LOG),
        *("Cleaning up project directory and file based variables", "ERROR: Job failed: exit code 1"),
    ],
    "Azure": lambda output: [
        *("##[section]Starting: Install", *INSTALL, "##[section]Starting: Check", *output),
        *("##[error]Bash exited with code '1'.", "##[section]Starting: Logs", *SERVICE_LOG),
    ],
    "Jenkins": lambda output: [
        *("[Pipeline] { (Install)", *INSTALL, "[Pipeline] { (Check)", *output, "[Pipeline] { (Deploy)"),
        *('Stage "Deploy" skipped due to earlier failure(s)', "[Pipeline] { (Declarative: Post Actions)", *SERVICE_LOG),
        *("[Pipeline] End of Pipeline", "ERROR: script returned exit code 1", "Finished: FAILURE"),
    ],
    "Buildkite": lambda output: [
        f"\x1b_bk;t=1799056800000\x07{line}"
        for line in (
            *("~~~ Running commands", "--- :package: Install", *INSTALL, "+++ :go: Check", *output),
            *("🚨 Error: The command exited with status 1", "~~~ Running global pre-exit hook", *SERVICE_LOG),
        )
    ],
    "Travis": lambda output: [
        *(*INSTALL, 'The command "./install" exited with 0.', *output, 'The command "./check" exited with 1.'),
        "Done. Your build exited with 1.",
    ],
}


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_shows_which_step_failed(service):
    output = [*(line.upper() for line in chatter(12)), "Die Datei fehlt im Archiv"]
    text, command = "\n".join(SERVICES[service](output)), "curl https://ci.example/7/console"
    shown = Context().run(command, text)
    assert all(line in shown for line in output)
    assert len(shown) < len(text) / 2
    brief = digest("Bash", text, command=command).text(Age.BRIEF)
    assert "reports failures" in brief and brief.endswith(output[-1])


def test_no_stage_of_a_parallel_build_is_taken_to_have_passed():
    shown = arrived("\n".join(["[Pipeline] parallel", *SERVICES["Jenkins"](chatter(20))]))
    assert all(line in shown for line in INSTALL)


def test_what_a_step_prints_after_its_failure_stays():
    shown = arrived(printed(job(step("make", [*chatter(9), FAILED, *INSTALL]), step("true", []))))
    assert all(line in shown for line in INSTALL)


def test_a_rule_that_is_broken_often_keeps_each_place_but_few_excerpts():
    finding = (
        "F401 `{name}` imported but unused\n --> src/{other}.py:{value}:8\n  |\n1 | import {name}\n  |        ^^^\n"
    )
    findings = many(finding + "2 | import {other}\n  |\nhelp: Remove unused import: `{name}`\n", 150)
    labelled = many("error: mismatched types\n --> {name}.rs:1:1\n  |\n1 | f()\n  | ^^^ found {name}\n  |\n  |\n", 9)
    text = printed(step("./lint", [*findings, *labelled, FAILED]))
    shown = arrived(text)
    assert all(line in shown for line in (*findings, *labelled) if any(s in line for s in ("F401", "-->", "found")))
    assert shown.count("help: Remove") == 3
    assert len(shown) < len(text) / 2
