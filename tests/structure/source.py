"""The project's source, parsed once for the tests of its structure."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]


@cache
def modules():
    """Syntax trees, by path from the repository's root."""
    paths = [path for folder in ("core", "tui", "themes") for path in sorted((ROOT / folder).rglob("*.py"))]
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in paths}
