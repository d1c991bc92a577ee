import pytest

from dopt.core.logs.entries import LoggedStep
from dopt.core.measure.recoveries import RecoveryEstimator

FILE = """\
def parse_cart_line(line):
    quantity, price = split the line at commas
    total = quantity times price less the discount
    # see docs/prices.md for how the rounding works
    return round the total to the nearest cent
The end of this file is here, and nothing follows."""
READ = {"id": "a", "name": "Read", "arguments": {"file_path": "cart.py"}}


def aged_to(digest):
    needs = RecoveryEstimator("claude")
    needs.add_result(READ, FILE, FILE)
    needs.rewritten({"results": {"a": digest}})
    return needs


def answer(needs, text="", tool="Bash", **arguments):
    calls = [{"id": "b", "name": tool, "arguments": arguments}] if arguments else []
    return needs.answer(LoggedStep("", 0, text=text, calls=calls))


@pytest.mark.parametrize(
    ("digest", "move", "is_needed"),
    [
        ("gone", {"command": "grep parse_cart_line ."}, True),
        ("gone", {"command": "grep quantity made_up_name"}, False),
        ("names: parse_cart_line", {"command": "grep parse_cart_line ."}, False),
        ("names: parse_cart_line", {"tool": "Write", "content": "parse_cart_line(x)"}, True),
        ("names: parse_cart_line", {"text": "I call parse_cart_line."}, True),
        ("1: def parse_cart_line(line):", {"tool": "Write", "content": "parse_cart_line(x)"}, False),
        ("names: prices.md", {"command": "cat docs/prices.md"}, True),
        ("names: docs/prices.md", {"command": "cat docs/prices.md"}, False),
        ("gone", {"tool": "Edit", "old_string": FILE.split("\n")[1]}, True),
        (FILE.split("\n")[1].strip(), {"tool": "Edit", "old_string": FILE.split("\n")[1]}, True),
        (FILE.split("\n")[1], {"tool": "Edit", "old_string": FILE.split("\n")[1]}, False),
        ("gone", {"tool": "Write", "content": FILE.split("\n")[1]}, False),
        ("gone", {"tool": "Write", "content": "\n".join(FILE.split("\n")[1:3])}, True),
        ("gone", {"text": "It says: " + " ".join(FILE.split("\n")[1:3]) * 5}, True),
        ("gone", {"text": "Nothing of the file is told here. " * 20}, False),
    ],
)
def test_what_an_answer_needs(digest, move, is_needed):
    assert bool(answer(aged_to(digest), **move)) == is_needed


def test_only_the_missing_stretch_is_recovered_and_only_once():
    needs = aged_to(FILE.split("\n")[2])
    assert answer(needs, "see parse_cart_line") == "\n".join(FILE.split("\n")[:2])
    assert answer(needs, "parse_cart_line again") == ""


def test_a_name_that_is_in_view_elsewhere_is_not_needed():
    needs = aged_to("gone")
    needs.add_prose("Look at parse_cart_line")
    assert answer(needs, "I call parse_cart_line.") == ""


@pytest.mark.parametrize(
    ("shown", "is_needed"), [(FILE[:60], True), (FILE[-60:], False), (" ".join(FILE.split()), False)]
)
def test_a_commands_output_must_arrive_with_its_last_line(shown, is_needed):
    needs = RecoveryEstimator("claude")
    needs.add_result({"id": "a", "name": "Bash", "arguments": {"command": "make"}}, FILE, shown)
    assert bool(answer(needs, "Done.")) == is_needed
