"""Values come through templates unchanged, as real shells see them."""

import os
import shutil
import threading

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dopt.core.base.errors import DoptError
from dopt.core.tools.shell.dialects import dialect
from dopt.core.tools.shell.environment import environment
from dopt.core.tools.shell.process import Shell
from dopt.core.tools.templates.template import CommandTemplate
from tests.core.tools.conftest import SHELLS

SHOW = f"{shutil.which('printf')} '<%s>'"  # a program, so that globbing and argument passing are tested too
SIGNS = [*"'\"‘’‚‛“”„`$\\!#&|;<>(){}[]*?~@%=,-– \t\n\r\x01\x7f中a1", "$(echo x)", "$HOME", "{{v}}", "''", "done", "-eq"]
VALUES = st.lists(st.sampled_from(SIGNS) | st.characters(codec="utf-8", exclude_characters="\0")).map("".join)
# Each place, and what the program should get from it.
BOTH = {
    "{{v}}": "%s",
    "'{{v}}'": "%s",
    '"{{ v }}"': "%s",
    "'a {{v}} b'": "a %s b",
    "\"'{{v}}' b\"": "'%s' b",
    "--name={{v}}": "--name=%s",
    '--name="{{v}}"': "--name=%s",
    "{{v}}.txt": "%s.txt",
    "./{{v}}": "./%s",
}
PLACES = {
    "bash": BOTH
    | {'"$unset{{v}}"': "%s", "$unset{{v}}''": "%s", '"$(printf %s. {{v}})"': "%s.", '"\\\\{{v}}"': "\\%s"},
    "pwsh": BOTH
    | {"‘{{v}}’": "%s", "“{{v}}”": "%s", '"${unset}{{v}}"': "%s", "'it''s {{v}}'": "it's %s", '"""{{v}}`""': '"%s"'}
    | {"-name:{{v}}": "-name:%s", "-n='{{v}}'": "-n=%s"},
}


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    for name in ("a", "a.txt", "--name=a"):  # for a glob to find
        (folder / name).touch()
    opened = Shell(dialect(request.param), str(folder), (), environment({**os.environ, "HOME": str(folder)}, ""))
    opened.name, opened.folder = request.param, folder
    yield opened
    opened.close()


def shown(shell, command, integers=(), **values):
    return shell.run(CommandTemplate(command, shell.name, integers).fill(values), 30, threading.Event()).text


@settings(max_examples=300)
@given(VALUES)
@example("")
@example("*")
@example("~")
@example("~/a")
@example("007")
@example("'; touch ran; '")
def test_any_string_comes_through_unchanged(shell, value):
    places = PLACES[shell.name]
    expected = "".join(f"<{form % value}>" for form in places.values())
    assert shown(shell, f"{SHOW} {' '.join(places)}", v=value) == expected


@given(st.lists(VALUES, min_size=1, max_size=4))
@example(["*", "~", ""])
def test_a_list_becomes_several_arguments(shell, values):
    assert shown(shell, SHOW + " {{v}}", v=values) == "".join(f"<{value}>" for value in values)


def test_other_values_are_written_as_json(shell):
    command = SHOW + " {{n}} {{x}} '{{flag}}' {{object}} '{{items}}'"
    values = {"n": -3, "x": 1.5, "flag": True, "object": {"k": "中"}, "items": [1]}
    assert shown(shell, command, **values) == '<-3><1.5><true><{"k": "中"}><[1]>'


def test_an_integer_may_stand_where_text_may_not(shell):
    command = {"bash": "cat <<EOF\n$(({{n}} * 2))\nEOF", "pwsh": '"$({{n}} * 2)"'}[shell.name]
    assert shown(shell, command, ["n"], n=-21) == "-42\n"
    with pytest.raises(DoptError):
        CommandTemplate('echo "${{n}}"', shell.name, ["n"])


FRAGMENTS = [
    *["{{v}}"] * 8,
    *[" "] * 6,
    *"'\"`\\#$(){}[];\n@=‘”<*",
    *["'{{v}}'", '"{{v}}"', "; echo ", "$(echo ", "${x:-", "$((", "))", "$'", "<<E\n", "\nE\n", "<<<", "@'\n", "\n'@"],
    *['@"\n', '\n"@', "<#", "#>", "$x", "x", "[[ ", " ]]", "case x in x) ", ";; esac", "\\\n", "`\n", "@{", "x="],
]
# Whatever quoting the value is wrongly thought to be in, one of these parts makes the file.
ESCAPING = "".join(
    f"{end}; touch ran;$(touch ran)`touch ran`\ntouch ran\n" for end in ("", "'", '"', "’", ")", "}", "\nE")
)


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=9), st.sampled_from([ESCAPING, "x[$(touch ran)]", "';touch ran;'"])
)
def test_no_template_that_is_accepted_lets_a_value_run(shell, fragments, value):
    try:
        shown(shell, "echo " + "".join(fragments), v=value)
    except DoptError:
        return
    assert not (shell.folder / "ran").exists()


@pytest.mark.parametrize(
    ("name", "command", "where"),
    [
        ("bash", "echo `echo {{v}}`", "backticks"),
        ("bash", "cat <<EOF\n{{v}}\nEOF", "heredoc"),
        ("bash", "cat <<-'EOF'\n\t{{v}}\n\tEOF", "heredoc"),
        ("bash", "cat <<{{v}}\nx", "heredoc"),
        ("bash", "echo $(({{v}} + 1))", "arithmetic"),
        ("bash", "((x = {{v}}))", "arithmetic"),
        ("bash", "echo $[{{v}}]", "arithmetic"),
        ("bash", "[[ {{v}} -gt 1 ]]", "arithmetic"),
        ("bash", "[[ -e a && 1 -lt '{{v}}' ]]", "arithmetic"),
        ("bash", "n={{v}}; for ((i = 0; i < n; i++)); do :; done", "arithmetic"),
        ("bash", "let x={{v}}", "arithmetic"),
        ("bash", "declare -i x={{v}}", "arithmetic"),
        ("bash", "printf -v {{v}} x", "name"),
        ("bash", "a[{{v}}]=1", "[…]"),
        ("bash", "a=([{{v}}]=1)", "[…]"),
        ("bash", "echo ${x:-{{v}}}", "${…}"),
        ("bash", "echo $'{{v}}'", "$'…'"),
        ("bash", 'echo "${{v}}"', "after a $"),
        ("bash", "echo \\{{v}}", "backslash"),
        ("bash", "ls # {{v}}", "comment"),
        ("bash", "echo '{{v}}", "open quote"),
        ("bash", 'echo "$(case x in x) echo "{{v}}";; esac)"', "case"),
        ("bash", "eval echo {{v}}", "run as a command"),
        ("bash", "sudo bash -lc 'ls {{v}}'", "run as a command"),
        ("bash", "echo {{v}} | sh", "run as a command"),
        ("bash", "ssh -p 22 host ls {{v}}", "run as a command"),
        ("bash", "python3 -c \"print('{{v}}')\"", "run as a command"),
        ("bash", "echo >&{{v}}", "name"),
        ("pwsh", "@'\n{{v}}\n'@", "here-string"),
        ("pwsh", '@"\n{{v}}\n"@', "here-string"),
        ("pwsh", "ls # {{v}}", "comment"),
        ("pwsh", "<# {{v}} #>", "comment"),
        ("pwsh", 'echo "$(echo {{v}})"', "$(…)"),
        ("pwsh", 'echo "$x{{v}}"', "variable"),
        ("pwsh", "echo $dir/{{v}}", "double quotes"),
        ("pwsh", "ls dir/'{{v}}'", "whole word"),
        ("pwsh", "echo `{{v}}", "backtick"),
        ("pwsh", "cmd --% {{v}}", "--%"),
        ("pwsh", '$x=iex "ls {{v}}"', "run as a command"),
        ("pwsh", "pwsh -NoProfile -Command ls {{v}}", "run as a command"),
    ],
)
def test_a_placeholder_where_no_quoting_holds_is_refused(name, command, where):
    with pytest.raises(DoptError, match=r"^\{\{v\}\} stands") as refusal:
        CommandTemplate(command, name)
    assert where in str(refusal.value).partition("could become")[0]


@pytest.mark.parametrize(
    ("name", "command", "filled"),
    [
        ("bash", "git {{v}} origin", "git push origin"),
        ("bash", "{{v}} --help", "'push' --help"),
        ("bash", "# it's a comment\nls {{v}}", "# it's a comment\nls push"),
        ("bash", "cat <<'E' > {{v}}\nit's\nE\nls {{v}}", "cat <<'E' > push\nit's\nE\nls push"),
        ("bash", "echo `date` $((1 + (2))) ${x:-y} {{v}}", "echo `date` $((1 + (2))) ${x:-y} push"),
        ("bash", "[[ -e {{v}} ]] && [ -n {{v}} ]", "[[ -e 'push' ]] && [ -n push ]"),
        ("bash", "case {{v}} in a) ls {{v}};; esac", "case push in a) ls push;; esac"),
        ("bash", "grep x <<< {{v}} \\\n  {{v}}", "grep x <<< push \\\n  push"),
        ("bash", "sh -c 'ls \"$1\"' sh {{v}}", "sh -c 'ls \"$1\"' sh push"),
        ("bash", "ssh -p 22 {{v}} uptime", "ssh -p 22 push uptime"),
        ("bash", "export X={{v}}; bash run.sh {{v}}", "export X='push'; bash run.sh push"),
        ("bash", "docker ps --format '{{.ID}}' {{v}}", "docker ps --format '{{.ID}}' push"),
        (
            "pwsh",
            "$x = {{v}}; ls -Path {{v}}/a | % { $_ + {{v}} }",
            "$x = 'push'; ls -Path 'push/a' | % { $_ + 'push' }",
        ),
        ("pwsh", "$t = @{k={{v}}}; git log --grep='{{v}}'", "$t = @{k='push'}; git log '--grep=push'"),
        ("pwsh", "@'\nit's\n'@ > {{v}} # it's", "@'\nit's\n'@ > 'push' # it's"),
    ],
)
def test_everyday_templates_stay_readable(name, command, filled):
    assert CommandTemplate(command, name).fill({"v": "push"}) == filled


@pytest.mark.parametrize("command", ["Get-Item -Path {{v}}", "$x = {{v}}", "foreach ($x in {{v}}) {}", "{{v}} | sort"])
def test_a_cmdlet_or_an_expression_gets_a_list_as_an_array(command):
    assert CommandTemplate(command, "pwsh").fill({"v": ["a", "b"]}) == command.replace("{{v}}", "@('a', 'b')")


@pytest.mark.parametrize("values", [{}, {"v": None}])
def test_a_missing_value_is_an_error(values):
    with pytest.raises(DoptError, match="No value for v"):
        CommandTemplate("rm -r /{{v}}", "bash").fill(values)


def test_the_one_word_that_powershell_cannot_pass_is_refused():
    with pytest.raises(DoptError, match="--%"):
        CommandTemplate("git {{v}}", "pwsh").fill({"v": "--%"})


@pytest.mark.parametrize("name", ["bash", "pwsh"])
def test_deep_brackets_are_refused_and_do_not_overflow(name):
    with pytest.raises(DoptError, match="nested so deeply"):
        CommandTemplate("( " * 5000 + "{{v}}", name)
