"""Run the benchmarks and print one Markdown table. The exit status is 1 if a target was missed or not measured."""

import argparse
import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.harness import BENCHMARKS, Bench, UnavailableError
from benchmarks.rows import COLUMNS, Row


def main() -> int:
    for module in pkgutil.iter_modules(benchmarks.__path__):
        if not module.name.startswith("_"):
            import_module(f"benchmarks.{module.name}")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--corpora", type=Path, required=True, metavar="FOLDER", help="holds NAME.txt or NAME.txt.gz")
    parser.add_argument("--train", default="zh-train", metavar="NAME", help="the text to learn (default: zh-train)")
    parser.add_argument("--dev", default="zh-dev", metavar="NAME", help="the text to ask about (default: zh-dev)")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.corpora, Path(scratch), options.train, options.dev)
        for name in options.names or BENCHMARKS:
            try:
                for row in BENCHMARKS[name](bench):
                    print(row.markdown(), flush=True)
                    failed |= row.met is False
            except UnavailableError as error:
                print(Row(name, f"not measured: {error}").markdown(), flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
