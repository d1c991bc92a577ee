import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.ageing.digest import bare, sketch
from dopt.core.ageing.names import names
from dopt.core.ageing.outline import outline
from dopt.core.ageing.stubs import stubbed
from dopt.core.base.markers import MARKER
from dopt.core.calls.describe import describe
from dopt.core.store.results import Age


def digest(tool, text, is_error=False, **arguments):
    return sketch("claude", describe("claude", tool, arguments), text, is_error, 7).digest()


def test_a_file_becomes_its_outline_with_the_files_own_line_ranges():
    lines = ["class Cart:", "    items = []", "", "    def total(self):", "        x = 1", "        return x"]
    text = "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 40))
    assert digest("Read", text, file_path="/src/cart.py") == (
        "[dopt: aged cart.py, lines 40-45; recover r7]\noutline: Cart 40-42, total 43-45"
    )


@pytest.mark.parametrize(
    ("path", "line", "name"),
    [
        ("a.go", "func (s *Server) Listen(port int) error {", "Listen"),
        ("a.rs", "    pub(crate) async fn fetch<T>(url: &str) {", "fetch"),
        ("a.ts", "export default class Store extends Base {", "Store"),
        ("a.ts", "export const render = (node) => {", "render"),
        ("a.cs", "    public static List<int> Load(string path)", "Load"),
        ("a.sh", "clean_up() {", "clean_up"),
        ("a.toml", "[tool.ruff]", "tool.ruff"),
        ("a.md", "## 安装 steps", "安装 steps"),
    ],
)
def test_definitions_are_found_in_many_languages(path, line, name):
    assert [part.name for part in outline(f"the type of thing\n{line}\nbody", path, 1).parts] == [name]


def test_a_test_run_keeps_its_failures_and_verdict_and_the_verdict_outlasts_a_second_ageing():
    rows = [f"tests/test_cart.py::test_{n} PASSED" for n in range(50)]
    text = "\n".join(
        ["Exit code 1", *rows, "FAILED tests/test_cart.py::test_tax - 3 != 4", "1 failed, 50 passed in 2s"]
    )
    first = digest("Bash", text, is_error=True, command="cd /src && pytest -v tests")
    assert first.split("\n") == [
        "[dopt: aged pytest -v, exit 1, 52 lines; recover r7]",
        "FAILED tests/test_cart.py::test_tax - 3 != 4",
        "1 failed, 50 passed in 2s",
    ]
    assert bare(first).digest() == "[dopt: aged pytest -v, exit 1; recover r7]\n1 failed, 50 passed in 2s"


def test_a_diff_names_its_files():
    text = "".join(f"diff --git a/{n} b/{n}\n--- a/{n}\n+++ b/{n}\n@@ -1 +1 @@\n-x\n+y\n+z\n" for n in ("a.py", "b.py"))
    assert digest("Bash", text, command="git diff").endswith("\nchanges: a.py +2 -1, b.py +2 -1")


def test_a_search_names_its_files_and_counts():
    text = "src/a.py:3:tax = 1\nsrc/b.py:9:tax = 2\nsrc/b.py:12:tax += 1"
    assert digest("Grep", text, pattern="tax").endswith("\nhits in src/: b.py (2), a.py (1)")


def test_a_report_keeps_its_opening_and_sections():
    text = "The leak is in the pool.\n\n## Evidence\nmany words\n## What to change\nmore words"
    assert digest("Agent", text, prompt="look").split("\n")[1::2] == [
        "The leak is in the pool.",
        "sections: Evidence; What to change",
    ]


def test_names_are_those_that_cannot_be_guessed():
    text = f"Reading src\\totals.py: parseOrder failed at commit 9ea266a, ordinary words, sum {'ab12' * 10}\n"
    assert names(text) == ("totals.py", "parseOrder", "9ea266a")
    assert names('{\\"out\\": \\"ok\\nparseOrder\\"}') == ("parseOrder",)


def test_a_long_command_keeps_its_opening_and_a_url_stays_whole():
    arguments = {
        "command": "cd /src && python - <<EOF\n" + "print('x') \n" * 50 + "EOF",
        "url": "http://h/" + "a" * 200,
    }
    stub = stubbed(describe("", "bash", arguments), arguments, Age.DIGEST)
    assert stub["command"].startswith("python - <<EOF")
    assert stub["command"].endswith(" [dopt: aged]")
    assert stub["url"] == arguments["url"]


PIECES = st.sampled_from(["def f(", "\n", "12\t", "diff --git a b", "a.py:1:", "FAIL", "]", "# ", "Line 3:", "\n\n"])


@given(
    st.sampled_from(["Read", "Bash", "Grep", "Agent"]), st.lists(PIECES | st.text(max_size=5)), st.text(), st.booleans()
)
def test_any_text_has_a_digest_that_opens_with_one_marker(tool, pieces, subject, is_error):
    first = digest(tool, "".join(pieces), is_error, command=subject, file_path=subject)
    for text in (first, bare(first).digest()):
        assert MARKER.fullmatch(text.split("\n")[0])
        assert "recover r7" in text
