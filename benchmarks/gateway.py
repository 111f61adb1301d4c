"""Messages through the loopback gateway to the bot's own process, as fast as it takes them."""

import asyncio
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers
from benchmarks.harness import Bench, benchmark, peak_bytes
from benchmarks.programs import member, running_bot, settled
from benchmarks.rows import MB, Row, at_most, race
from benchmarks.workload import AUTHORS, prompts
from bot.messages import Message, analyse
from tests.fake_discord import GUILD, until

LIVE = 20_000
FLOOD = 50_000
COMMAND_EVERY = 250  # messages


class Outcome(NamedTuple):
    seconds: float  # until the last message was committed
    lost: int
    acknowledgements: list[float]
    peak_bytes: int


def _stored(data: Path) -> int:
    """As another process sees it, so only what is committed."""
    with closing(sqlite3.connect(data / "servers" / f"{GUILD}.db")) as file:
        return int(file.execute("SELECT count(*) FROM message").fetchone()[0])


async def _pour(data: Path, lines: list[str], questions: list[str]) -> Outcome:
    expected = sum(bool(record.tokens) for record in analyse((Message(0, line) for line in lines), "word"))
    async with running_bot(data) as (fake, pid, _started):
        await settled(fake)
        start, commands = time.perf_counter(), []
        for number, line in enumerate(lines):
            await fake.say(line, member(number % AUTHORS))
            if questions and number % COMMAND_EVERY == 0:
                options = {"text": questions[number // COMMAND_EVERY]}
                commands.append(asyncio.create_task(fake.slash("continue", options, author=member(number))))
            if number % 10 == 0:
                await asyncio.sleep(0)  # the fake must also take the bot's calls
        with suppress(TimeoutError):
            await until(lambda: _stored(data) >= expected)
        seconds = time.perf_counter() - start
        exchanges = await asyncio.gather(*commands)
        await until(lambda: all(len(calls) > 1 or calls[0].status != 200 for calls in exchanges))
        return Outcome(seconds, expected - _stored(data), [calls[0].latency for calls in exchanges], peak_bytes(pid))


@benchmark
def live(bench: Bench) -> Iterator[Row]:
    theirs = peers.cobe_seconds(bench, LIVE, in_batch=False)
    outcome = asyncio.run(_pour(bench.scratch / "live", bench.lines(bench.train)[:LIVE], []))
    yield race(f"Live learning through the gateway, a message of {LIVE:,}", outcome.seconds / LIVE, "cobe", theirs, 4)


@benchmark
def flood(bench: Bench) -> Iterator[Row]:
    lines, questions = bench.lines(bench.train)[:FLOOD], prompts(bench.lines(bench.dev))
    seconds, lost, acknowledgements, peak = asyncio.run(_pour(bench.scratch / "flood", lines, questions))
    ours = f"{lost} lost, {seconds:.1f} s, peak {peak / MB:.0f} MB"
    yield Row(f"A flood of {FLOOD:,} messages", ours, target="0 lost", met=not lost)
    yield at_most(
        f"The latest acknowledgement of {len(acknowledgements)} commands in it", max(acknowledgements), 3, "s"
    )
