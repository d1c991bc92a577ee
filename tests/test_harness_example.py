import os
import subprocess
import sys
import sysconfig
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "harness.py"


def test_the_example_gets_a_log_shortened_and_two_of_its_lines_back(workspace):
    env = os.environ | {"PATH": sysconfig.get_path("scripts")}
    shown = subprocess.run([sys.executable, EXAMPLE], env=env, capture_output=True, text=True, check=True).stdout
    _, log, recovered = shown.split("tool: ")
    assert "error: no such symbol" in log and log.count("built") < 350
    assert recovered.splitlines()[:2] == [f"built unit_{n * 7919 % 1009}.o" for n in (199, 200)]
    assert shown.endswith("assistant: The build lacks a symbol.\n")
