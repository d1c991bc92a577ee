"""Each part of the session state is changed only by the owner that its docstring names."""

import ast
import re
from dataclasses import fields

import pytest

from dopt.core.session.state import State
from tests.structure.source import modules

PARTS = {field.name: field.type for field in fields(State)}
MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "sort", "update"}


def owner_of(part):
    return (
        "core/billing/meter.py" if part == "meter" else "core/" + re.search(r"Owner: `(.+?)`", PARTS[part].__doc__)[1]
    )


def changes(tree, part):
    """The lines that change a part: through the state, a variable that was given it, or one annotated with its type."""
    type_name, aliases = PARTS[part].__name__, {"meter"} if part == "meter" else set()

    def is_part(node):
        if isinstance(node, ast.Attribute) and node.attr == part:
            return part == "meter" or bool(re.search(r"state(\(.*\))?$", ast.unparse(node.value)))
        return isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in aliases

    def is_inside_part(node):
        return isinstance(node, ast.Attribute | ast.Subscript) and (is_part(node.value) or is_inside_part(node.value))

    for node in ast.walk(tree):
        if isinstance(node, ast.arg) and node.annotation and ast.unparse(node.annotation) == type_name:
            aliases.add(node.arg)
        elif isinstance(node, ast.FunctionDef) and node.returns and ast.unparse(node.returns) == type_name:
            aliases.add(f"self.{node.name}")
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            pairs = zip(getattr(target, "elts", [target]), getattr(node.value, "elts", [node.value]), strict=False)
            aliases.update([ast.unparse(name) for name, value in pairs if is_part(value)])
    for node in ast.walk(tree):
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) and is_inside_part(node):
            yield node.lineno
        elif isinstance(node, ast.Call):
            function = ast.unparse(node.func)
            mutates = function.rpartition(".")[2] in MUTATORS and is_inside_part(getattr(node.func, "value", None))
            sets = function == "setattr" and is_part(node.args[0])
            of_state = function == "State" or (function == "replace" and "state" in ast.unparse(node.args[0]))
            if mutates or sets or (of_state and any(keyword.arg == part for keyword in node.keywords)):
                yield node.lineno


@pytest.mark.parametrize("part", PARTS)
def test_only_its_owner_changes_a_part(part):
    others = {path: tree for path, tree in modules().items() if path != owner_of(part)}
    assert owner_of(part) in modules()
    assert [f"{path}:{line}" for path, tree in others.items() for line in changes(tree, part)] == []


@pytest.mark.parametrize(
    ("part", "code"),
    [
        ("ageing", "self._state.ageing.rent += 1"),
        ("ageing", "mine, other = context.state.ageing, 1\nmine.rent = 0"),
        ("ageing", "def clear(mine: AgeingState):\n    mine.rent = 0"),
        ("tools", "scope.state().tools.hidden.append('Bash')"),
        ("tools", "del state.tools.hidden[0]"),
        ("setup", "state = replace(state, setup=Setup())"),
        ("meter", "context.meter.rewritten = True"),
        ("meter", "self._meter = state.meter\nself._meter.calibration.real_by_real = 0"),
    ],
)
def test_the_check_sees_a_change(part, code):
    assert list(changes(ast.parse(code), part))


def test_the_check_allows_reading_and_the_meters_methods():
    assert not list(changes(ast.parse("tokens = state.meter.prompt_tokens\nstate.meter.add(size)"), "meter"))
