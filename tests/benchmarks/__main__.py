"""Runs benchmarks, and prints a Markdown table. Exits with 1 if a target is missed."""

import argparse
import importlib
import sys
from pathlib import Path

from .figures import Bench

known = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default all")
parser.add_argument("--scale", type=int, default=1, help="multiplies the size of the work")
options = parser.parse_args()
if unknown := set(options.names) - set(known):
    parser.error(f"there is no benchmark named {', '.join(unknown)}")

print("| Work | Oarlock | Compared with | Ratio | Target |\n|---|---|---|---|---|")
all_met = True
for name in options.names or known:
    module = importlib.import_module(f".bench_{name}", __package__)
    for figure in module.measure(Bench(options.scale)):
        print(figure, flush=True)
        all_met &= figure.met
sys.exit(0 if all_met else 1)
