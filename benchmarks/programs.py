"""jiehua as its users run it: a terminal command, and the bot's process on a loopback gateway."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import UnavailableError, in_fresh_process, peak_bytes
from bot.service import Service, answers, channels
from bot.settings import Settings
from tests.fake_discord import CHANNEL, GUILD, BotProcess, FakeDiscord, until
from tests.support import environment


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def command(data: Path, *arguments: str | Path) -> Cost:
    """Run `jiehua` on that data folder, from the start of Python to its exit."""
    os.sync()  # or its commits would wait for what earlier benchmarks wrote
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [sys.executable, "-m", "bot", *arguments],
        env=environment(JIEHUA_DATA=str(data), PYTHONDONTWRITEBYTECODE=""),  # an install has its bytecode
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None:  # the peak that wait4 reports would include this process's own
            peak = max(peak, peak_bytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.005)
    if process.returncode:
        raise UnavailableError(f"jiehua {arguments[0]} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, peak)


@cache
def _compile() -> None:
    """Fill the cache of compiled code, as the first start on a machine does."""
    in_fresh_process(_warm_up)


def _warm_up() -> None:
    async def warm_up(data: Path) -> None:
        async with Service(Settings(data=data)) as service:
            await answers.warm_up(service)

    with tempfile.TemporaryDirectory() as empty:
        asyncio.run(warm_up(Path(empty)))


class Running(NamedTuple):
    fake: Any
    pid: int
    started: float


@asynccontextmanager
async def running_bot(data: Path) -> AsyncIterator[Running]:
    """`jiehua run`, connected, and learning the one channel of the server GUILD."""
    async with Service(Settings(data=data)) as service:
        await channels.enable(service.server(GUILD), int(CHANNEL), since=0)
    await asyncio.to_thread(_compile)
    (data / "commands.sha256").unlink(missing_ok=True)  # a new fake knows no commands
    async with FakeDiscord() as fake:
        started, bot = time.perf_counter(), BotProcess(fake, JIEHUA_DATA=str(data))
        try:
            await bot.connected()
            yield Running(fake, bot.process.pid, started)
            if await bot.stop() or "ERROR" in bot.output:
                raise UnavailableError(f"the bot failed: {' '.join(bot.output.split()[-30:])}")
        finally:
            bot.discard()


async def settled(fake: Any) -> None:
    """Wait until the models are loaded and the channel's empty history is read."""
    await slash_seconds(fake, "stats", {}, member(0))
    await until(lambda: any(call.page is not None for call in fake.rest.calls))


async def slash_seconds(fake: Any, name: str, options: dict[str, str], author: str, *, typing: bool = False) -> float:
    """From the interaction's leaving the gateway to the answer's arriving. `typing` asks for autocomplete."""
    calls = await fake.slash(name, options, author=author, focused="text" if typing else None)
    await until(lambda: len(calls) >= (1 if typing else 2))  # an error comes at once, and an answer after a deferral
    if [call.method for call in calls[1:]] != ([] if typing else ["PATCH"]) or calls[-1].status != 200:
        raise UnavailableError(f"/{name} was not answered")
    return float(calls[-1].latency)


async def reply_seconds(fake: Any, text: str, author: str, bot: dict[str, Any]) -> float:
    """From a message that mentions the bot to its reply."""
    start, seen = time.perf_counter(), len(fake.rest.calls)
    await fake.say(f"<@{bot['id']}> {text}", author, mentions=[bot])
    async with asyncio.timeout(60):
        while not any(call.method == "POST" and call.path.endswith("/messages") for call in fake.rest.calls[seen:]):  # noqa: ASYNC110
            await asyncio.sleep(0.001)
    return time.perf_counter() - start


def member(number: int) -> str:
    """A different one for each question, so that no cooldown applies."""
    return str(2 * 10**17 + number)
