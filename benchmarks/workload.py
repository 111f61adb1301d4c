"""Servers of several sizes, and what their members type, made from the Chinese and English corpora."""

import asyncio
import os
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from random import Random

from benchmarks.harness import Bench
from bot.messages import DAY, DISCORD_EPOCH, Message, now
from bot.service import Service, channels, learning
from bot.settings import Settings
from tests.fake_discord import CHANNEL, GUILD

SIZES = (1000, 100_000, 1_000_000)
AUTHORS = 2000
SPAN = 730 * DAY
_BATCH = 50_000
_ARCHIVE = 1  # a channel that the fake lacks; in its own, the bot would forget what the history does not show


@cache
def chat(bench: Bench) -> list[str]:
    """Both training texts shuffled together, then lines made of two halves, up to the largest size."""
    random, lines = Random(0), bench.lines(bench.train) + bench.lines("en-train")
    random.shuffle(lines)
    pairs = (random.choices(lines, k=2) for _ in range(SIZES[-1] - len(lines)))
    return lines + [first[: len(first) // 2] + second[len(second) // 2 :] for first, second in pairs]


@cache
def unseen(bench: Bench) -> list[str]:
    """Lines that no server has learned, four Chinese to one English."""
    lines = bench.lines(bench.dev)[:4000] + bench.lines("en-dev")[:1000]
    Random(0).shuffle(lines)
    return lines


def prompts(lines: Iterable[str]) -> list[str]:
    """Each line cut short anywhere, as it is while someone types it."""
    random = Random(0)
    return [line[: random.randint(1, min(len(line), 60))] for line in lines]


def _message(text: str, number: int, time: int) -> Message:
    """A few members write most of the messages: member 1 about a tenth."""
    author = int(AUTHORS ** Random(number).random())
    return Message((time - DISCORD_EPOCH) << 22 | number, text, author, time, _ARCHIVE)


async def _fill(data: Path, lines: list[str]) -> None:
    start = now() - SPAN
    messages = [_message(text, number, start + SPAN * number // len(lines)) for number, text in enumerate(lines)]
    async with Service(Settings(data=data)) as service:
        server = service.server(GUILD)
        await channels.enable(server, int(CHANNEL), since=0)
        for first in range(0, len(messages), _BATCH):
            await learning.learn(server, messages[first : first + _BATCH], learning.TYPED)


@cache
def _original(bench: Bench, size: int) -> Path:
    data = bench.scratch / f"server-{size}"
    asyncio.run(_fill(data, chat(bench)[:size]))
    return data


def server_of_size(bench: Bench, size: int) -> Path:
    """A data folder in which the server GUILD has two years of messages. The next call replaces it."""
    data = bench.scratch / "server"
    shutil.rmtree(data, ignore_errors=True)
    shutil.copytree(_original(bench, size), data)
    os.sync()  # or the first commit would wait for the whole copy
    return data
