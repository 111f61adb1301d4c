"""Starting, idling, erasing and importing, each against its budget of time or memory."""

import asyncio
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, benchmark, peak_bytes, resident_bytes
from benchmarks.programs import command, running_bot
from benchmarks.rows import MB, Row, at_most
from benchmarks.workload import SIZES, chat, prompts, server_of_size, unseen
from bot.service import Service, answers, forgetting
from bot.settings import Settings
from tests.fake_discord import GUILD

RUNS = 10
IDLE_SECONDS = 3
IMPORTS = (85_000, 850_000)
FLAT = 1.5  # ten times the lines may take this many times the memory


@benchmark
def start(bench: Bench) -> Iterator[Row]:
    data, texts = server_of_size(bench, SIZES[0]), prompts(unseen(bench)[: RUNS + 1])
    # The first run fills the caches of compiled code.
    times = [command(data, "continue", "--server", GUILD, "--", text).seconds for text in texts][1:]
    slowest_help = max(command(data, "--help").seconds for _ in range(RUNS))
    yield at_most(f"`--help`, the slowest of {RUNS}", slowest_help, 0.3, "s")
    yield at_most(f"A one-off `jiehua continue` at {SIZES[0]:,} messages, the slowest of {RUNS}", max(times), 2, "s")


async def _idle_bytes(data: Path) -> tuple[int, int]:
    async with running_bot(data) as bot:
        await asyncio.sleep(IDLE_SECONDS)
        return resident_bytes(bot.pid), peak_bytes(bot.pid)


@benchmark
def idle(bench: Bench) -> Iterator[Row]:
    resident, peak = asyncio.run(_idle_bytes(bench.scratch / "idle"))
    yield at_most(
        f"Resident memory of an idle bot, after a peak of {peak / MB:.0f} MB at start", resident / MB, 300, "MB"
    )


async def _erase(data: Path) -> tuple[int, float]:
    async with Service(Settings(data=data)) as service:
        server = service.server(GUILD)
        await answers.statistics(server)
        start = time.perf_counter()
        removed = await forgetting.erase(server, forgetting.Erasure.opt_out(1))
        return removed, time.perf_counter() - start


@benchmark
def erase(bench: Bench) -> Iterator[Row]:
    removed, seconds = asyncio.run(_erase(server_of_size(bench, SIZES[1])))
    yield at_most(f"Erasing one member's {removed:,} of {SIZES[1]:,} messages, bytes and all", seconds, 5, "s")


@benchmark
def import_memory(bench: Bench) -> Iterator[Row]:
    peaks = []
    for size in IMPORTS:
        file = bench.scratch / "lines.txt"
        file.write_text("\n".join(chat(bench)[:size]), "utf-8")
        peaks.append(command(bench.scratch / f"import-{size}", "learn", file).peak_bytes)
    (few, many), work = peaks, f"Peak memory of importing {IMPORTS[0]:,} / {IMPORTS[1]:,} lines"
    yield Row(work, f"{few / MB:.0f} / {many / MB:.0f} MB", "", f"{many / few:.2f}", f"≤ {FLAT}", many <= FLAT * few)
