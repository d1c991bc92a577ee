"""Ways in which output filters have hidden errors or corrupted reads."""

import json
import subprocess
import sys

import pytest

from dopt.core.config.modes import DEPTHS
from tests.core.savings.arrival import Context, build_log, source, ungrouped, word

every_depth = pytest.mark.parametrize("budget", [depth.budget_chars for depth in DEPTHS.values()])


def output_of(folder, *argv, stdin=None):
    done = subprocess.run(argv, cwd=folder, input=stdin, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def pytest_output(folder, code):
    (folder / "test_shop.py").write_text(code)
    plain = ("env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1") if sys.platform != "win32" else ()
    return output_of(folder, *plain, sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider")


@pytest.fixture(scope="module")
def sixteen_failures(tmp_path_factory):
    tests = (f"def test_{word(n)}():\n    assert {n % 20} != 7, 'price of {word(n)} is off'\n\n" for n in range(320))
    return pytest_output(tmp_path_factory.mktemp("shop"), "".join(tests))


@every_depth
@pytest.mark.parametrize(("host", "form"), [("claude", "Exit code 1\n{}"), ("dsh", "{}[exit code: 1]"), ("x", "{}")])
def test_every_failing_test_is_named_with_its_message(sixteen_failures, host, form, budget):
    shown = Context(host=host, budget=budget).run("pytest -v", form.format(sixteen_failures))
    for n in range(7, 320, 20):
        assert f"FAILED test_shop.py::test_{word(n)}" in shown
        assert f"AssertionError: price of {word(n)} is off" in shown
    assert "16 failed, 304 passed" in shown
    assert len(shown) < len(sixteen_failures) / 2


def test_failures_are_named_again_when_the_run_is_repeated(sixteen_failures):
    context = Context()
    context.run("pytest -v", sixteen_failures, is_error=True)
    shown = context.run("pytest -v", sixteen_failures, is_error=True)
    assert all(f"FAILED test_shop.py::test_{word(n)}" in shown for n in range(7, 320, 20))
    assert "16 failed, 304 passed" in shown


@pytest.mark.parametrize(("tool", "arguments"), [("bash", {"command": "pytest"}), ("mcp__ide__run_tests", {})])
def test_failures_that_differ_only_in_a_number_are_each_named(tool, arguments):
    failures = [f"FAILED tests/test_shop.py::test_price[{n}] - assert {n} == 0" for n in range(120)]
    shown = Context().result(tool, arguments, "\n".join([*build_log(200), *failures, *build_log(200)]))
    assert set(failures) <= set(shown.split("\n"))


def test_a_bad_import_is_shown_whole(tmp_path):
    text = "Exit code 2\n" + pytest_output(tmp_path, "import no_such_package\n")
    assert "ModuleNotFoundError" in text
    assert Context().run("pytest -v", text, is_error=True).split() == text.split()


def test_a_missing_compiler_is_shown_whole():
    text = "cc -c a.c\nmake: cc: No such file or directory\nmake: *** [Makefile:4: a.o] Error 127\n[exit code: 2]"
    assert Context(host="dsh").log(text) == text


@every_depth
def test_a_long_install_keeps_its_closing_line(budget):
    closing = "Successfully installed " + " ".join(f"{word(n)}-1.{n}.0" for n in range(300))
    steps = [f"Collecting {word(n)}\n  Downloading {word(n)}-1.{n}.0-py3-none-any.whl ({n} kB)" for n in range(300)]
    notice = ["", "[notice] A new release of pip is available", "[notice] To update, run: pip install -U pip"]
    shown = Context(budget=budget).run("pip install -r requirements.txt", "\n".join([*steps, closing, *notice]))
    assert closing in shown.split("\n")
    assert len(shown) < len(closing) + 3 * budget


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    stream = ""
    for n in range(220):
        message, content = f"Teach the {word(n)} module a new trick", "\n".join(source(60 + n)[n:]) + "\n"
        stream += f"commit refs/heads/main\ncommitter A <a@example.com> {n} +0000\ndata {len(message)}\n{message}\n"
        stream += f"M 644 inline {word(n % 13)}.py\ndata {len(content)}\n{content}\n"
    output_of(folder, "git", "init", "-q", "-b", "main")
    output_of(folder, "git", "fast-import", "--quiet", stdin=stream)
    return folder


@pytest.mark.parametrize("command", ["git log", "git log --oneline"])
def test_a_long_history_leaves_no_commit_out(repository, command):
    history = output_of(repository, *command.split())
    assert history.count("a new trick") == 220
    assert Context(budget=2000).run(command, history) == history


def test_a_diff_names_every_file(repository):
    diff = output_of(repository, "git", "diff", "HEAD~100")
    assert diff.count("diff --git") == 13
    assert Context().run("git diff HEAD~100", diff) == diff
    from_a_script = Context().run("./review.sh", diff)
    assert all(f"diff --git a/{word(n)}.py" in from_a_script for n in range(13))


FILES = {
    "data.json": json.dumps([{"id": n, "price": 1.5, "name": word(n)} for n in range(200)], indent=2),
    "Makefile": "".join(f"{word(n)}:\n\tcc   -c   {word(n)}.c\n\n" for n in range(300)),
    "windows.txt": "a line  \r\n" * 400 + "\r\n\r\n\r\n",
    "count.txt": "".join(f"row {n}\n" for n in range(2000)),
    "colours.log": "\x1b[31mred\x1b[0m 50%\r100%\n" * 300,
    "envelope.json": json.dumps({"exit_code": 0, "output": "line\n" * 100}, separators=(",", ":")),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        ("claude", "Bash", {"command": "cd src && cat NAME"}),
        ("claude", "PowerShell", {"command": "Set-Location src; Get-Content NAME"}),
        ("codex", "exec", {"input": 'text((await tools.exec_command({cmd: "sed -n 1,9999p NAME"})).output)'}),
        ("pi", "read", {"path": "NAME"}),
        ("unheard-of", "mcp__files__get_text", {"path": "NAME"}),
    ],
)
def test_a_file_comes_byte_for_byte(host, tool, arguments, name):
    arguments = {key: value.replace("NAME", name) for key, value in arguments.items()}
    assert Context(host=host, budget=100).result(tool, arguments, FILES[name]) == FILES[name]


def test_each_hit_keeps_its_number_and_its_text():
    hits = [f"src/billing/{word(n // 40)}.py:{n * 3}:\t  total  +=  price  " for n in range(400)]
    shown = Context(budget=100).run("grep -rn total src", "\n".join(hits))
    assert all(hit.partition(":")[2] in shown.split("\n") for hit in hits)
    assert ungrouped(shown) == hits


def test_hits_in_one_file_are_untouched():
    hits = "\n".join(f"{n}:    return None" for n in range(1, 900))
    assert Context(budget=100).run("grep -n None main.py", hits) == hits


def test_five_settings_are_untouched():
    text = "\n".join(f"SERVICE_WORKER_LISTEN_PORT_{n}={8000 + n}" for n in range(5))
    assert Context(min_gain=0).run("env", text) == text


def test_json_values_and_types_survive():
    record = '{\n    "price": 1.10,\n    "id": 1234567890123456789012345,\n    "n": %s,\n    "note": "a\\tb"\n  }'
    text = "[\n  " + ",\n  ".join(record % value for value in ('"1"', "1", "1.0", "1e0", "true", "null") * 3) + "\n]"
    shown = Context().run("curl localhost/items", text)
    for value in ('"1"', "1", "1.0", "1e0", "true", "null"):
        assert f'[1.10,1234567890123456789012345,{value},"a\\tb"]' in shown
