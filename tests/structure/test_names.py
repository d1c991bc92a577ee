import ast
from collections import defaultdict

from tests.structure.source import modules


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(path)
    assert "Engine" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
