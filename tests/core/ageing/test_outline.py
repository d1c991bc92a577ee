import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dopt.core.ageing.lexing import language_of
from dopt.core.ageing.outline import defined_in
from dopt.core.store.results import Age
from tests.core.ageing.digests import digest, with_gutter

SOURCES = {
    "a.ts": (
        "/* function inComment() {} */\nexport class Store extends Base {\n  private size = 0;\n"
        "  async load<T>(\n    key: string,\n  ): Promise<T> {\n    if (key) {\n      run(() => {\n      });\n"
        "    }\n  }\n  get empty(): boolean {\n  }\n}\nconst page = `\nfunction inString() {\n`;\n"
        "export const render = (node: Node) => {\n  const inner = () => {};\n};\n",
        "Store size load empty page render",
    ),
    "a.py": (
        'LIMIT = 3\nclass Cart:\n    """\n    def in_docstring():\n    """\n    items: list\n    @property\n'
        "    def total(\n        self,\n    ) -> int:\n        def inner(): ...\n",
        "LIMIT Cart items total",
    ),
    "a.go": (
        "type Server struct {\n\tPort int\n}\nconst (\n\tIdle = iota\n)\nfunc (s *Server) Listen(port int) error {\n}",
        "Server Port Idle Listen",
    ),
    "a.rs": (
        "#[derive(Debug)]\npub enum Mode {\n    Fast,\n}\nimpl<'a> Show for Page<'a> {\n"
        "    pub(crate) async fn fetch<T>(url: &'a str) -> T {\n        let x = 1;\n    }\n}",
        "Mode Fast Page fetch",
    ),
    "a.cs": (
        "public class Game\n{\n    public static List<int> Load(string path)\n    {\n        using (var f = Open())\n"
        "        {\n        }\n    }\n}",
        "Game Load",
    ),
    "a.c": ("static char *copy_of(const char *s)\n{\n    while (x) {\n    }\n}", "copy_of"),
    "a.java": ("class A {\n  @Override\n  public void run(int n) throws Bad {\n  }\n}", "A run"),
    "a.rb": ("module Shop\n  def empty?\n  end\nend", "Shop empty?"),
    "a.sh": ("clean_up() {\n  rm x\n}", "clean_up"),
    "a.md": ("---\ntitle: x\n---\n# 安装\n\n```sh\n# comment\n```\n\nUse\n---\n", "安装 Use"),
    "a.yml": ("jobs:\n  test:\n    run: |\n      echo: no\n    # old: 1\n    if: always()", "jobs test run if"),
    "a.json": ('{\n  "name": "a: b",\n  "scripts": {\n    "test": "x"\n  }\n}', '"name" "scripts" "test"'),
    "a.toml": ('[tool.ruff]\nhelp = """\n[no]\n"""\nwidth = 3', "tool.ruff help width"),
}


def found_in(text, path, from_start=True):
    return " ".join(each.name for each in defined_in(text.split("\n"), language_of(path), from_start=from_start))


@pytest.mark.parametrize("path", SOURCES)
def test_definitions_are_told_from_comments_strings_and_statements(path):
    text, expected = SOURCES[path]
    assert found_in(text, path) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", '    the end of a docstring.\n    """\n    return 1\n\ndef later():\n    """Its own."""', "later"),
        ("a.ts", "   * it's the end of a comment\n   */\n  stop(): void {\n  }\n}", "stop"),
        ("a.js", "blue = 1\nred = 2\n`;\n\nexport const ALL: string[] = [];", "ALL"),
        ("a.rs", "}\n\npub static LAST: Lazy<u8> = Lazy::new(f);", "LAST"),
        ("a.md", "# a shell comment\nmake\n```\n\n## Next\n\n```sh\n# another\n```", "Next"),
    ],
)
def test_a_range_may_begin_inside_a_string_a_comment_or_a_code_block(path, text, expected):
    assert found_in(text, path, from_start=False) == expected


def test_a_file_becomes_its_signatures_and_then_their_names():
    text = "class Cart:\n    def total(\n        self, tax: float,\n    ) -> int:\n        return 1"
    made = digest("Read", with_gutter(text, 40), file_path="/src/cart.py", offset=40)
    assert made.text(edited_since=True).split("\n") == [
        "[dopt: aged cart.py, lines 40-44, edited since; recover r7]",
        "40: class Cart",
        "41:  def total(self, tax: float) -> int",
    ]
    assert made.text(Age.BRIEF).endswith("\nhas: Cart 40, total 41")


@pytest.mark.parametrize(
    "command",
    [
        "tail -n 3 a.py",
        "sed -n '/def/,$p' a.py",
        "cat a.py b.py",
        "cat a.py | sort",
        "echo ---; sed -n 5,9p a.py",
        "sed -n 5,90p a.py",
    ],  # this host drops blank lines at the start, so a range that is not full may have moved
)
def test_lines_get_no_numbers_where_the_command_leaves_them_in_doubt(command):
    assert digest("Bash", "x = 1\ndef total():\n    pass", command=command).text().endswith("\ndef total()")


def test_lines_get_no_numbers_when_the_host_has_cut_the_middle():
    text = "def first():\n…900 tokens truncated…\ndef last():"
    assert digest("exec_command", text, host="codex", cmd="cat a.py").text().endswith("\ndef first()\ndef last()")


ROOT = Path(__file__).parents[3]
FILES = [ROOT / "core/ageing/definitions.py", ROOT / "docs/ageing.md", ROOT / "pyproject.toml"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(FILES), st.integers(1, 60), st.integers(15, 200), st.integers(0, 4))
def test_what_is_shown_at_a_line_is_at_that_line(file, first, count, way):
    lines = file.read_text(encoding="utf-8").split("\n")
    text, last = "\n".join(lines[first - 1 : first - 1 + count]), first + count - 1
    two_ranges = "\n".join([*lines[:10], *lines[first + 10 : first + 25]]) + "\n"
    made = [
        lambda: digest("Read", with_gutter(text, first), file_path=file.name, offset=first),
        lambda: digest("read", text, host="pi", path=file.name, offset=first, limit=count),
        lambda: digest("shell", text, host="codex", command=f"cd x && sed -n '{first},{last}p' {file.name}"),
        lambda: digest("Bash", with_gutter(text, first), command=f"nl -ba {file.name} | sed -n {first},{last}p"),
        lambda: digest("Bash", two_ranges, command=f"sed -n '1,10p;{first + 11},{first + 25}p' {file.name}"),
    ][way]()
    placed = re.findall(r"(?m)^(\d+): +(\S+)", made.text())
    assert placed
    for number, word in placed:
        assert word.partition("(")[0].rstrip("…") in lines[int(number) - 1]
    for name, number in re.findall(r"(?:has:|,) ([\w.]+) (\d+)(?=,|$)", "".join(made.body.lasting)):
        assert name in lines[int(number) - 1]


def test_numbers_that_a_pipe_adds_are_not_taken_for_a_files():
    made = digest("Bash", with_gutter("def total():\n    pass", 7), command="tail a.py | nl -ba -v7")
    assert (made.file_name, made.extent) == ("", "2 lines")
