"""The questions that both front ends ask. Each checks its input before any model is touched.

Imports of bot.language happen in the worker thread, since they load numba.
"""

import asyncio
import re
from random import Random
from typing import TYPE_CHECKING

from bot.cleaning import clean
from bot.i18n import _
from bot.language.options import Length, Method, Wildness
from bot.problems import Problem
from bot.service.registry import Service
from bot.service.server import Server

if TYPE_CHECKING:
    from bot.language.comparison import Comparison
    from bot.language.continuation import Continuation
    from bot.language.conversation import Reply
    from bot.language.knowledge import Knowledge
    from bot.language.probability import Probability
    from bot.language.statistics import Statistics
    from bot.language.suggestion import Suggestions

MAX_TEXT = 1500  # characters
MAX_CANDIDATES = 5
_COUNTED_WHILE_TYPING = 1_000_000  # characters


def checked(text: str) -> str:
    """Raises the Problem that a front end should show at once, privately."""
    if not text.strip():
        raise Problem(_("Give some text, such as 今天早上吃."))
    if len(text) > MAX_TEXT:
        raise Problem(_("That text is too long: keep it to {limit:,} characters.").format(limit=MAX_TEXT))
    return text


def candidates(text: str, *, at_least: int = 2) -> list[str]:
    """The phrases between the bars."""
    phrases = [phrase.strip() for phrase in re.split("[|｜]", checked(text)) if phrase.strip()]
    if len(phrases) < at_least:
        raise Problem(_("Put a | between the phrases, as in 吃火锅 | 吃黑板."))
    if len(phrases) > MAX_CANDIDATES:
        raise Problem(_("Give at most {limit} phrases.").format(limit=MAX_CANDIDATES))
    return phrases


async def continue_text(
    server: Server, text: str, *, seed: int | None = None, length: Length = "medium", wildness: Wildness = "normal"
) -> "Continuation":
    """To keep going, pass an earlier answer's `text`: the recital guard looks at the prompt too."""
    checked(text)

    def question(knowledge: "Knowledge") -> "Continuation":
        from bot.language import continuation

        return continuation.continue_text(knowledge, text, Random(seed), length, wildness)

    return await server.ask(question)


async def compare(server: Server, text: str) -> "Comparison":
    phrases = candidates(text)

    def question(knowledge: "Knowledge") -> "Comparison":
        from bot.language import comparison

        return comparison.compare(knowledge, phrases)

    return await server.ask(question)


async def probability(server: Server, text: str, method: Method = "smoothed") -> "Probability":
    checked(text)

    def question(knowledge: "Knowledge") -> "Probability":
        from bot.language import probability

        return probability.probability(knowledge, text, method)

    return await server.ask(question)


async def suggest(server: Server, text: str, limit: int = 10, *, typing: bool = False) -> "Suggestions":
    """While someone is `typing`, speed matters and counts are not shown, so those of a large server are partial."""
    checked(text)

    def question(knowledge: "Knowledge") -> "Suggestions":
        from bot.language import suggestion

        return suggestion.suggest(knowledge, text, limit, _COUNTED_WHILE_TYPING if typing else None)

    return await server.ask(question)


async def statistics(server: Server) -> "Statistics":
    def question(knowledge: "Knowledge") -> "Statistics":
        from bot.language import statistics

        return statistics.statistics(knowledge)

    return await server.ask(question)


async def reply(server: Server, message: str, *, seed: int | None = None) -> "Reply | None":
    """An answer to a raw chat message, or None if there is nothing fit to say."""

    def question(knowledge: "Knowledge") -> "Reply | None":
        from bot.language import conversation

        return conversation.reply_to(knowledge, " ".join(clean(message))[:MAX_TEXT], Random(seed))

    return await server.ask(question)


async def warm_up(service: Service) -> None:
    """Compile every kernel and load the background, so that no first answer waits for either."""
    background = await service.background.current()

    def rehearse() -> None:
        from bot.language.rehearsal import rehearse

        rehearse(background)

    await asyncio.to_thread(rehearse)
