from hypothesis import given, settings
from hypothesis import strategies as st

from dopt.core.ageing.stubs import stubbed, without_replaced
from dopt.core.base.markers import MARKER
from dopt.core.calls.describe import describe


def stub(tool, **arguments):
    return stubbed(describe("", tool, arguments), arguments, 7)


WORDS = st.sampled_from(
    ["cd /srv/copy && ", "DRY=1 ", "rm ", "-rf ", "\n", "x" * 150, " ", "'a b' ", "路径 ", "a_b.c]"]
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(WORDS, max_size=80).map("".join))
def test_a_stub_is_a_true_start_of_its_call_and_a_short_command_has_none(command):
    short = stub("bash", command=command)
    if short:
        start, found = short["command"].rpartition(" [dopt:")[0], MARKER.search(short["command"])
        assert len(command) > max(400, len(short["command"]))
        assert command.startswith(start)
        assert found[0].endswith("; recover r7.in]") and found.end() == len(short["command"])


def test_a_stub_keeps_the_folder_and_variables_however_long_they_are():
    start = f"cd /srv/{'deep/' * 40} && TOKEN_FILE={'x' * 90} DRY_RUN=1 npm run db:reset"
    url = "http://h/" + "a" * 500
    short = stub("bash", command=start + " --seed a.json" * 50, url=url)
    assert short["command"].startswith(start)
    assert short["url"] == url


def test_a_written_file_leaves_what_it_defines():
    content = "def refund(order):\n" + "    pass\n" * 60 + "class Cart:\n    pass\n"
    assert stub("write", path="a.py", content=content)["content"] == "[dopt: aged, has: refund, Cart; recover r7.in]"


def test_a_patch_leaves_its_files():
    patch = "*** Begin Patch\n*** Update File: src/a.py\n" + "+x = 1\n" * 80 + "*** Add File: b.py\n*** End Patch"
    assert "patch of: src/a.py, b.py" in stub("apply_patch", input=patch)["input"]


def test_an_edit_loses_the_text_that_it_replaced_unless_it_is_short():
    assert without_replaced({"old_string": "a " * 80, "new_string": "b " * 80}, 7) is None
    assert without_replaced({"old_string": "a " * 200, "new_string": "b " * 80}, 7) == {
        "old_string": "[dopt: aged; recover r7.in]",
        "new_string": "b " * 80,
    }
