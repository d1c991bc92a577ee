"""Times dopt through each interface: `python -m tests.benchmarks [AREA...]`. Each area gets an empty home."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

AREAS = sorted({module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])} - {"__main__", "row"})


def line(row):
    target = "" if row.at_most is None else f"≤ {row.at_most:g}"
    target += "" if row.at_least is None else f"≥ {row.at_least:g}"
    baseline = "" if row.baseline_value is None else f"{row.baseline}: {row.baseline_value:.4g}"
    return f"| {row.name} | {row.value:.4g} {row.unit} | {baseline} | {target}{' **missed**' if row.missed else ''} |"


def main(areas):
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"no benchmark for {', '.join(unknown)}; there are: {', '.join(AREAS)}")
    for area in areas or AREAS:
        print(f"\n| {area} | Measured | In the same run | Target |\n|---|---|---|---|", flush=True)
        with tempfile.TemporaryDirectory(prefix="dopt-") as home:
            os.environ["DOPT_HOME"] = home
            for row in importlib.import_module(f"tests.benchmarks.{area}").run():
                print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
