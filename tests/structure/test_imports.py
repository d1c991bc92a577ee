"""What the layers contracts in pyproject.toml cannot say. Imports in functions and under TYPE_CHECKING count."""

import ast
from graphlib import TopologicalSorter

import grimp
import pytest

from dopt.core.hosts import registry
from tests.structure.source import ROOT, modules


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("dopt.core", "dopt.tui", cache_dir=None)


def test_no_module_is_in_an_import_cycle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which lists the cycle
    assert order.index("dopt.core.store.database") < order.index("dopt.tui.app")


def test_every_host_folder_is_in_the_registry():
    assert {path.parent.name for path in (ROOT / "core/hosts").glob("*/profile.py")} == set(registry.FOLDERS)


@pytest.mark.parametrize("folder", registry.FOLDERS)
def test_nothing_outside_a_host_folder_imports_it(graph, folder):
    package = f"dopt.core.hosts.{folder}"
    inside = {package} | graph.find_descendants(package)
    importers = {importer for module in inside for importer in graph.find_modules_that_directly_import(module)}
    assert importers - inside == set()


def test_nothing_outside_the_host_folders_compares_with_a_host_name():
    names = {name for profile in registry.profiles().values() for name in (profile.name, *profile.aliases)}
    found = [
        f"{path}:{node.lineno}: {ast.unparse(node)}"
        for path, tree in modules().items()
        if not path.startswith(tuple(f"core/hosts/{folder}/" for folder in registry.FOLDERS))
        for node in ast.walk(tree)
        if names & _compared_constants(node)
    ]
    assert found == []


def _compared_constants(node):
    """Not the left side of `in`: `"claude" in model` asks about a model's name."""
    if isinstance(node, ast.MatchValue):
        sides = [node.value]
    elif isinstance(node, ast.Compare):
        sides = node.comparators if isinstance(node.ops[0], ast.In | ast.NotIn) else [node.left, *node.comparators]
    else:
        return set()
    return {item.value for side in sides for item in getattr(side, "elts", [side]) if isinstance(item, ast.Constant)}
