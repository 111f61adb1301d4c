"""What every benchmark uses. To add rows, put a function marked @benchmark in any module of this package."""

import gc
import gzip
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import lm
from benchmarks.rows import Row

ORDER = 4
Result = TypeVar("Result")


class UnavailableError(Exception):
    """A corpus or a peer is missing, so a benchmark cannot run."""


@dataclass(frozen=True)
class Bench:
    """One run's inputs. A function of it under @cache is worked out once for all benchmarks."""

    corpora: Path
    scratch: Path
    train: str
    dev: str

    def path(self, name: str) -> Path:
        for suffix in (".txt", ".txt.gz"):
            if (path := self.corpora / (name + suffix)).exists():
                return path
        raise UnavailableError(f"{name}.txt(.gz) is not in the corpus folder")

    def lines(self, name: str) -> list[str]:
        path = self.path(name)
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            return [line.rstrip("\n") for line in file]


Benchmark = Callable[[Bench], Iterator[Row]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__] = function
    return function


@cache
def token_file(bench: Bench, name: str) -> Path:
    """A corpus cut into words, as the peers read it: a message a line, with spaces between tokens."""
    path = bench.scratch / f"{name}.tokens"
    lines = filter(None, map(" ".join, map(lm.tokenize, bench.lines(name))))
    path.write_text("".join(line + "\n" for line in lines), "utf-8")
    return path


def read_tokens(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8") as file:
        yield from map(str.split, file)


@cache
def sentences(bench: Bench, name: str) -> list[list[str]]:
    return list(read_tokens(token_file(bench, name)))


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the seconds on the clock."""
    gc.freeze()  # or collections would walk the corpora that the harness holds
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def best_times(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """The shortest time of each. They take turns, so that a busy spell hits all alike."""
    times = [[timed(work)[1] for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def in_fresh_process(work: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def _memory_figure(pid: int | str, name: str) -> int:
    """0 for a process that has just ended."""
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        raise UnavailableError("resident memory is read on Linux only")
    return 1024 * int((status.read_text().partition(f"{name}:")[2] or "0").split()[0])


def resident_bytes(pid: int | str = "self") -> int:
    return _memory_figure(pid, "VmRSS")


def peak_bytes(pid: int) -> int:
    return _memory_figure(pid, "VmHWM")
