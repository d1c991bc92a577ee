"""Only what is shown to be routine is left out, and only from output that is over its budget."""

import json
import re

import pytest

from dopt.core.config.modes import DEPTHS
from tests.core.savings.arrival import RANGE, Context, build_log, source, word
from tests.core.savings.outputs import FAILURES, NOT_ROUTINE, ODD_LINES, many

NOISE = "\n".join(build_log(700)) + "\n"
LOGS = FAILURES | ODD_LINES
alone_and_behind_noise = pytest.mark.parametrize("noise", ["", NOISE], ids=["alone", "behind noise"])


@pytest.mark.parametrize("depth", DEPTHS.values(), ids=DEPTHS)
def test_output_is_cut_only_over_the_budget_of_the_depth(depth):
    fits, over = NOISE[: depth.budget_chars], NOISE[: depth.budget_chars + 1]
    assert Context(budget=depth.budget_chars).log(fits) == fits
    assert len(Context(budget=depth.budget_chars).log(over)) < 200
    assert DEPTHS["standard"].budget_chars == 8000


@alone_and_behind_noise
@pytest.mark.parametrize("name", LOGS)
def test_a_log_keeps_what_is_not_routine_and_little_else(name, noise):
    text = noise + LOGS[name].text
    shown = Context().log(text)
    assert [line for line in LOGS[name].needed if line not in shown] == []
    assert len(shown) < max(len(text) / 3, 8200)


@alone_and_behind_noise
@pytest.mark.parametrize("name", NOT_ROUTINE)
def test_findings_data_and_text_stay_however_alike_their_lines_are(name, noise):
    text = "\n".join(NOT_ROUTINE[name])
    assert len(text) > 8000
    shown = Context("elide").run("./report.sh", noise + text)
    assert shown.endswith(text)
    assert len(shown) < len(text) + 300


def test_a_list_that_ends_a_failed_command_is_its_reason():
    text = "\n".join([*many("Trailing blanks in src/{name}.py", 700), "700 files need a change."])
    assert Context("elide").run("./lint.sh", text, is_error=True) == text


@pytest.mark.parametrize(
    ("form", "last"),
    [("gcc -Wall -c src/{name}.c", "src/a.c:3:1: Fehler: kein Typ"), ("built unit_{value}.o", "error: no main")],
)
def test_a_failed_build_loses_the_work_before_its_error(form, last):
    shown = Context().log("\n".join([*many(form, 1000), last]), is_error=True)
    assert shown.endswith(last)
    assert len(shown) < 300


def test_work_that_goes_on_after_an_error_is_routine_too():
    lines = [*many("Compiling src/{name}.c", 500), "a.c:3:1: error: no type", *many("Compiling src/{name}.c", 500, 500)]
    assert len(Context().log("\n".join(lines), is_error=True)) < 400


def test_what_would_come_whole_alone_comes_whole_behind_noise():
    prints = "\n".join(many("DEBUG item {name} price {value}", 100))
    assert Context().run("./report.sh", NOISE + prints).endswith(prints)


@pytest.mark.parametrize(
    ("heading", "routine"), [("==> package {}", "checking {name}.c ... fine"), ("suite {}", "  ✓ sends {name} mail")]
)
def test_a_kept_line_stays_under_its_own_heading(heading, routine):
    lines = [line for n in range(30) for line in (heading.format(word(n) + "_x"), *many(routine, 30))]
    lines.insert(17 * 31 + 15, odd := routine.partition("{")[0].replace("✓", "-") + "nothing, for lack of a key")
    above = Context().log("\n".join(lines)).partition(odd)[0]
    assert "left out" in above
    assert re.findall(r"(\w+)_x$", above, re.MULTILINE)[-1] == word(17)


@pytest.mark.parametrize("name", LOGS)
def test_each_marker_counts_just_the_lines_that_it_hides(name):
    lines = LOGS[name].lines

    def restored(found):
        hidden = lines[int(found[2]) - 1 : int(found[3])]
        assert found[0].startswith(f"[dopt: {len(hidden)} lines left out;")
        return "\n".join(hidden)

    assert RANGE.sub(restored, Context("elide").log(LOGS[name].text)) == LOGS[name].text


@pytest.mark.parametrize(
    "command",
    [
        "make 2>&1 | tail -700",
        "make | grep -v warning",
        "make | Select-String Compiling",
        "make | sort -u",
        "tail -n 700 build.log",
        "ssh box 'make | head -700'",
        "docker compose exec app sh -c 'make | tail -700'",
        "gh run view 7 --json log --jq .log",
    ],
)
def test_what_the_agent_filtered_comes_whole(command):
    context = Context()
    context.run("cat build.txt", NOISE)
    assert context.run(command, NOISE) == NOISE


@pytest.mark.parametrize("command", ["make | tee build.log", "make | cat", "pip install jq yq", "cargo test head tail"])
def test_a_pipe_or_a_name_alone_is_no_filter(command):
    assert len(Context().run(command, NOISE)) < 200


@pytest.mark.parametrize(
    "command",
    [
        "sudo -u www-data cat a.txt",
        "doas -u app /bin/cat a.txt",
        "timeout -s KILL 5 head -700 a.txt",
        "su app -c 'cat a.txt'",
        "docker compose exec -T app cat a.txt",
        "kubectl -n prod exec web -- sed -n 1,700p a.txt",
        "nix develop --command cat a.txt",
        "find . -name test -exec cat {} +",
        "poetry run grep Compiling a.txt",
    ],
)
def test_a_file_is_exact_whatever_wraps_the_read(command):
    assert Context().run(command, NOISE) == NOISE


def test_a_command_that_is_run_again_comes_whole_unless_a_file_has_changed():
    context = Context()
    assert [context.log(NOISE) == NOISE for _ in range(3)] == [False, True, True]
    context.result("Edit", {"file_path": "a.rs"}, "done")
    assert len(context.log(NOISE)) < 200


def test_a_log_that_has_grown_comes_whole_the_second_time_but_a_new_one_does_not():
    context = Context()
    context.run("docker logs web", NOISE)
    assert context.run("docker logs web", NOISE + "ready") == NOISE + "ready"
    context.run("make", NOISE)
    assert len(context.run("make", LOGS["ninja"].text)) < 1000


def test_an_unknown_tool_loses_lines_that_only_count_but_no_names():
    assert len(Context().result("build", {}, "\n".join(many("built unit_{value}.o", 700)))) < 200
    named = "\n".join(many("found {name}.o", 700))
    assert Context().result("build", {}, named) == named


def test_each_poll_of_a_running_command_is_new():
    context = Context(host="codex")
    assert all(len(context.result("write_stdin", {"session_id": 7}, NOISE)) < 200 for _ in range(2))


def test_encoded_data_is_clipped_only_over_the_budget():
    line = "logo: data:image/png;base64," + "iVBORw0KGgo4AAA7" * 100
    assert Context().log(line) == line
    assert len(Context().log(NOISE + line)) < 400


def test_long_text_in_a_record_stays_unless_it_is_the_echo_of_a_post():
    text = json.dumps({"id": 7, "body": "\n".join(source(300)), "state": "open"}, separators=(",", ":"))
    assert Context().run("gh api repos/a/b/issues/7", text) == text
    shown = Context().run("gh api repos/a/b/issues/7 -f state=open", text)
    assert len(shown) < 200
    assert shown.endswith('"state":"open"}')


def test_a_log_inside_a_record_is_cut_as_a_log():
    text = json.dumps({"job": "build", "log": NOISE + "error: no main", "state": "failed"}, indent=2)
    shown = Context(host="unheard-of").run("./checks.py", text)
    assert "\nerror: no main\n" in shown
    assert len(shown) < 400
