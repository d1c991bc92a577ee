"""dopt as users get it: built, installed outside the checkout, and run from there."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    for name in ("core", "tui", "themes"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True, capture_output=True)
    return next((copy / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_product(wheel):
    files = [path for name in ("core", "tui", "themes") for path in (ROOT / name).rglob("*") if path.is_file()]
    wanted = {f"dopt/{path.relative_to(ROOT).as_posix()}" for path in files if "__pycache__" not in path.parts}
    with zipfile.ZipFile(wheel) as built:
        assert {name for name in built.namelist() if name.startswith("dopt/")} == wanted


def test_no_module_of_core_loads_the_dashboard():
    code = (
        "import importlib, pkgutil, sys, dopt.core\n"
        "for module in pkgutil.walk_packages(dopt.core.__path__, 'dopt.core.'):\n"
        "    if not module.name.endswith('__main__'): importlib.import_module(module.name)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "dopt.core.engine.engine" in loaded
    assert not {"textual", "dopt.tui"} & set(loaded)
