"""The n-gram table. It changes only together with the messages that it counts."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.store.database import Database

# The tokeniser cuts a typed "<s>" into three tokens, so no text collides with these.
START, END = "<s>", "</s>"


def longest_ngrams(tokens: Iterable[str], order: int) -> list[str]:
    """The longest n-gram that ends at each token and at each piece's end, for values of the `tokens` column."""
    ngrams: list[str] = []
    for line in filter(None, "\n".join(tokens).split("\n")):
        words = f"{START} {line} {END}".split(" ")
        if order == 1:
            ngrams += words[1:]
        else:
            ngrams += [" ".join(words[:end]) for end in range(2, min(order, len(words) + 1))]
            ngrams += map(" ".join, zip(*[words[skip:] for skip in range(order)], strict=False))
    return ngrams


class Listed(NamedTuple):
    """The n-grams of some messages, which an import lists before it takes the write lock."""

    tokens: Sequence[str]
    order: int
    as_json: str

    @classmethod
    def of(cls, tokens: Sequence[str], order: int) -> "Listed":
        return cls(tokens, order, json.dumps(longest_ngrams(tokens, order), ensure_ascii=False))


async def count(
    database: Database, tokens: Sequence[str], order: int, change: int, ready: Listed | None = None
) -> None:
    """Add the n-grams of these messages (change 1), or subtract them (change -1)."""
    if ready is None or (ready.tokens, ready.order) != (tokens, order):
        ready = await asyncio.to_thread(Listed.of, tokens, order)
    listed = ready.as_json
    # One statement, in key order: SQLite then works without the GIL and visits each page once.
    await database.run(
        "INSERT INTO ngram SELECT value, ?2 * count(*) FROM json_each(?1) GROUP BY value"
        " ON CONFLICT (words) DO UPDATE SET count = count + excluded.count",
        (listed, change),
    )
    if change < 0:
        await database.run("DELETE FROM ngram WHERE words IN (SELECT value FROM json_each(?)) AND count = 0", (listed,))
