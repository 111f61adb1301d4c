"""Many servers in one process, under a limit on open files and a memory budget, beside one that is too large.

python -m benchmarks.scale [--servers 2000] [--messages 100] [--memory-mb 64] [--open-files 1024]
"""

import argparse
import asyncio
import resource
import sys
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from benchmarks.chatter import CHANNEL, message
from benchmarks.harness import in_fresh_process, resident_bytes
from bot.problems import Problem
from bot.service import Server, Service, answers, channels, learning
from bot.settings import Settings

AT_ONCE = 100
_MB = 1 << 20


class Peaks:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.files = self.threads = self.resident = self.models = 0

    def look(self) -> None:
        self.files = max(self.files, len(list(Path("/proc/self/fd").iterdir())))
        self.threads = max(self.threads, threading.active_count())
        self.resident = max(self.resident, resident_bytes())
        self.models = max(self.models, self.service.memory.used)


async def _on_each(servers: list[Server], work: Callable[[Server], Awaitable[bool]], peaks: Peaks) -> int:
    """Returns how many went wrong."""
    turns = asyncio.Semaphore(AT_ONCE)

    async def one(server: Server) -> bool:
        async with turns:
            is_right = await work(server)
            peaks.look()
            return is_right

    return (await asyncio.gather(*map(one, servers))).count(False)


async def _refusal_seconds(service: Service) -> float | None:
    large = service.server("large")
    started = time.perf_counter()
    with suppress(Problem):
        await answers.statistics(large)
        return None
    return time.perf_counter() - started


async def _fill_large(settings: Settings) -> None:
    async with Service(settings) as service:
        for first in range(0, settings.memory_mb * 4000, 10_000):
            messages = [message(-key - 1) for key in range(first, first + 10_000)]
            await learning.learn(service.server("large"), messages, learning.TYPED)


def _fill_apart(settings: Settings) -> None:
    asyncio.run(_fill_large(settings))


async def run(settings: Settings, number: int, messages: int) -> bool:
    async def teach(server: Server) -> bool:
        await channels.enable(server, CHANNEL, since=0)
        for key in range(int(server.id) * messages, (int(server.id) + 1) * messages):
            server.post(message(key))
        await server.flush()
        return not server.has_lost_events

    async def ask(server: Server) -> bool:
        own, other = (f"n{id * messages:x}" for id in (int(server.id), int(server.id) + 1))
        answer = await answers.compare(server, f"{own} | {other}")
        return [candidate.count for candidate in answer.candidates] == [1, 0]

    in_fresh_process(_fill_apart, settings)  # so that it leaves nothing in the memory measured here
    async with Service(settings) as service:
        await answers.warm_up(service)
        servers, peaks = [service.server(id) for id in range(1, number + 1)], Peaks(service)
        wrong = await _on_each(servers, teach, peaks)
        await service.tidy()
        idle, started = resident_bytes(), time.perf_counter()
        wrong += await _on_each(servers, ask, peaks) + await _on_each(servers, ask, peaks)
        seconds, loaded = time.perf_counter() - started, service.memory.used
        refusal = await _refusal_seconds(service)
        rows = {
            "Servers, each with its own messages": f"{number:,} × {messages:,}",
            "Wrong or lost": wrong,
            "Answers a second, loading included": round(2 * number / seconds),
            "Most open files": peaks.files,
            "Most threads": peaks.threads,
            "Budget, MB": settings.memory_mb,
            "Most held by models, MB": peaks.models // _MB,
            "Resident before any model loads, MB": idle // _MB,
            "Most resident, MB": peaks.resident // _MB,
            "Refusing a server that is too large, s": "not refused" if refusal is None else f"{refusal:.2f}",
            "Others' models unloaded for it, MB": max(loaded - service.memory.used, 0) // _MB,
        }
    print("| Measure | Result |\n|---|--:|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")
    return not wrong and refusal is not None and peaks.resident - idle < 1.5 * settings.memory_mb * _MB


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__.partition("\n")[0])
    for name, default in {"servers": 2000, "messages": 100, "memory-mb": 64, "open-files": 1024}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (options.open_files, options.open_files))
    with tempfile.TemporaryDirectory() as scratch:
        chosen = Settings(data=Path(scratch), memory_mb=options.memory_mb)
        passed = asyncio.run(run(chosen, options.servers, options.messages))
    sys.exit(0 if passed else 1)
