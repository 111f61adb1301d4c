"""What this server says: trends and catchphrases. Like `answers`, it imports bot.language in the worker thread."""

import asyncio
from typing import TYPE_CHECKING, Literal

from bot.messages import now
from bot.service.answers import candidates
from bot.service.server import Server
from bot.store.messages import Selection
from bot.store.texts import typed_texts

if TYPE_CHECKING:
    from bot.language.catchphrases import Catchphrases
    from bot.language.knowledge import Knowledge
    from bot.language.trends import Trend

Period = Literal["all", "day", "week", "month", "year"]
PERIODS: dict[Period, int | None] = {"all": None, "day": 1, "week": 7, "month": 30, "year": 365}  # in days


async def trend(server: Server, text: str) -> "Trend":
    """For one to five phrases with a | between them."""
    phrases = candidates(text, at_least=1)

    def question(knowledge: "Knowledge") -> "Trend":
        from bot.language import trends

        return trends.trend(knowledge, phrases, now())

    return await server.ask(question)


async def top(server: Server, period: Period = "all") -> "Catchphrases":
    def question(knowledge: "Knowledge") -> tuple["Catchphrases", list[int]]:
        from bot.language import catchphrases

        return catchphrases.catchphrases(knowledge, PERIODS[period], now())

    answer, examples = await server.ask(question)
    from bot.language.catchphrases import as_typed  # which the question has loaded

    async with server.reading() as database:
        texts = await typed_texts(database, Selection.seqs(examples))
    return await asyncio.to_thread(as_typed, answer, texts)
