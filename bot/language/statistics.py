"""The size of a server's model."""

from dataclasses import dataclass

import numpy as np

from bot.language.index import NOBODY
from bot.language.knowledge import Knowledge
from lm.text import Unit


@dataclass(frozen=True)
class OrderSize:
    order: int
    stored: int  # n-grams of words alone, without sentence markers
    possible: int


@dataclass(frozen=True)
class Statistics:
    messages: int
    speakers: int
    tokens: int
    vocabulary: int
    unit: Unit
    orders: list[OrderSize]
    background_lines: int


def statistics(knowledge: Knowledge) -> Statistics:
    model, messages = knowledge.server.words, knowledge.server.index.messages
    authors = messages["author"][(messages["words"] > 0) & (messages["author"] != NOBODY)]
    size = len(model.vocabulary)
    return Statistics(
        messages=len(knowledge.server),
        speakers=int(np.count_nonzero(np.diff(np.sort(authors), prepend=NOBODY))),  # np.unique takes 5 times as long
        tokens=model.token_count,
        vocabulary=size,
        unit=knowledge.server.unit,
        orders=[OrderSize(order, stored, size**order) for order, stored in enumerate(model.word_ngram_counts, 1)],
        background_lines=len(knowledge.background),
    )
