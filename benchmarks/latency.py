"""How long each answer takes on servers of each size, through the service and through Discord on loopback.

A new message is learned before every question, so that no answer can come from a cache.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import Bench, benchmark, in_fresh_process
from benchmarks.programs import member, reply_seconds, running_bot, settled, slash_seconds
from benchmarks.rows import Row, duration
from benchmarks.workload import SIZES, prompts, server_of_size, unseen
from bot.messages import DISCORD_EPOCH, Deletion, Message, now
from bot.render import trends as charts
from bot.service import Server, Service, answers, trends
from bot.settings import Settings
from tests.fake_discord import APP, CHANNEL, GUILD
from tests.fake_discord.payloads import user

QUESTIONS = 100  # of each kind, and three times as many where the budget is below a tenth of a second
SAME_COST = 2  # the largest server may take this many times as long as the smallest
_SETTLE_SECONDS = 0.01


class Feature(NamedTuple):
    command: str
    budget: float  # seconds
    texts: Callable[[list[str]], list[str]]  # what is asked, given unseen lines
    ask: Callable[[Server, str], Awaitable[object]]


def _pairs(lines: list[str]) -> list[str]:
    lines = [line.replace("|", " ").replace("｜", " ") for line in lines]
    return [f"{first} | {second}" for first, second in zip(lines, reversed(lines), strict=True)]


def _phrases(lines: list[str]) -> list[str]:
    return _pairs([line.split()[0] if line.isascii() else line[:2] for line in lines])


def _nothing(lines: list[str]) -> list[str]:
    return [""] * len(lines)


async def _chart(server: Server, text: str) -> object:
    return await charts.picture(await trends.trend(server, text))


FEATURES = {
    "Autocomplete": Feature("continue", 0.03, prompts, partial(answers.suggest, typing=True)),
    "`/continue`": Feature("continue", 0.25, prompts, answers.continue_text),
    "`/next`": Feature("next", 0.25, prompts, answers.suggest),
    "`/compare`": Feature("compare", 0.25, _pairs, answers.compare),
    "`/prob`": Feature("prob", 0.25, list, answers.probability),
    "`/stats`": Feature("stats", 0.25, _nothing, lambda server, _text: answers.statistics(server)),
    "`/top`": Feature("top", 0.25, _nothing, lambda server, _text: trends.top(server)),
    "A reply": Feature("", 0.25, list, answers.reply),
    "`/trend`, a chart": Feature("trend", 1, _phrases, _chart),
}
Times = dict[str, list[float]]


def _questions(lines: list[str]) -> Iterator[tuple[str, Feature, str, str]]:
    """Each feature's name, the feature, a text to ask about, and a message that comes before it."""
    news = cycle(lines[3 * QUESTIONS :])
    for name, feature in FEATURES.items():
        for text in feature.texts(lines[: 3 * QUESTIONS if feature.budget < 0.1 else QUESTIONS]):
            yield name, feature, text, next(news)


async def _seconds(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def _through_service(data: Path, lines: list[str]) -> Times:
    times: Times = {}
    keys = count((now() - DISCORD_EPOCH) << 22)
    async with Service(Settings(data=data)) as service:
        server = service.server(GUILD)

        async def apply(event: Message | Deletion) -> None:
            """To the disk and to the models."""
            server.post(event)
            await server.ask(lambda _knowledge: None)

        def message(text: str) -> Message:
            return Message(next(keys), text, 1, now(), int(CHANNEL))

        await answers.warm_up(service)
        await answers.statistics(server)
        for name, feature, text, news in _questions(lines):
            server.post(message(news))
            await server.flush()
            times.setdefault(name, []).append(await _seconds(feature.ask(server, text)))
        for event in map(message, lines[:QUESTIONS]):
            times.setdefault("Learn", []).append(await _seconds(apply(event)))
            times.setdefault("Forget", []).append(await _seconds(apply(Deletion(event.key))))
    return times


def _service_times(data: Path, lines: list[str]) -> Times:
    return asyncio.run(_through_service(data, lines))


async def _through_discord(data: Path, lines: list[str]) -> Times:
    times: Times = {}
    async with running_bot(data) as (fake, _pid, _started):
        await settled(fake)
        for number, (name, feature, text, news) in enumerate(_questions(lines)):
            await fake.say(news, member(number))
            await asyncio.sleep(_SETTLE_SECONDS)
            if feature.command:
                options, typing = {"text": text} if text else {}, name == "Autocomplete"
                seconds = await slash_seconds(fake, feature.command, options, member(number), typing=typing)
            else:
                seconds = await reply_seconds(fake, text, member(number), user(APP))
            times.setdefault(name, []).append(seconds)
    return times


def _percentile_99(times: list[float]) -> float:
    return sorted(times)[-1 - len(times) // 100]


def _by_size(seconds: list[float]) -> str:
    return " / ".join(f"{1000 * one:.{int(one < 0.01)}f}" for one in seconds) + " ms"


@benchmark
def latency(bench: Bench) -> Iterator[Row]:
    lines = unseen(bench)
    service = [in_fresh_process(_service_times, server_of_size(bench, size), lines) for size in SIZES]
    discord = [asyncio.run(_through_discord(server_of_size(bench, size), lines)) for size in SIZES]
    yield Row(f"**99th percentile at {' / '.join(f'{size:,}' for size in SIZES)} messages**", "")
    for name, feature in FEATURES.items():
        inner, outer = ([_percentile_99(times[name]) for times in sizes] for sizes in (service, discord))
        ours = f"service {_by_size(inner)}; Discord {_by_size(outer)}"
        yield Row(name, ours, target=f"≤ {duration(feature.budget)}", met=max(inner + outer) <= feature.budget)
    for name in ("Learn", "Forget"):
        medians = [median(times[name]) for times in service]
        ours = f"{_by_size([_percentile_99(times[name]) for times in service])}; median {_by_size(medians)}"
        growth = medians[-1] / medians[0]
        yield Row(
            f"{name} one message, on disk and in memory",
            ours,
            "",
            f"{growth:.1f}",
            f"≤ {SAME_COST}",
            growth <= SAME_COST,
        )
