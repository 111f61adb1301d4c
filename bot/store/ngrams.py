"""The n-gram table. It changes only together with the messages that it counts."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.store.database import Database

# The tokeniser cuts a typed "<s>" into three tokens, so no text collides with these.
START, END = "<s>", "</s>"
_SLICE = 20_000  # n-grams in a statement; larger buffers fragment the heap


def longest_ngrams(tokens: Iterable[str], order: int) -> list[str]:
    """The longest n-gram that ends at each token and at each piece's end, for values of the `tokens` column."""
    return [ngram for part in _as_json(tokens, order) for ngram in json.loads(part)]


def _as_json(tokens: Iterable[str], order: int) -> list[bytes]:
    """The same as JSON arrays, in nearly the table's order. Arrays of word numbers spare a string for each n-gram."""
    import numpy as np

    lines = [*filter(None, "\n".join(tokens).split("\n"))]
    if not lines:
        return []
    opening = " " * (order - 1) + f"{START} "  # empty words fill the n-grams that are too short
    text = opening + f" {END} {opening}".join(lines) + f" {END}"
    words = json.dumps(text, ensure_ascii=False)[1:-1].split(" ")
    vocabulary = sorted(set(words))
    number_of = {word: number for number, word in enumerate(vocabulary)}
    numbers = np.fromiter(map(number_of.__getitem__, words), np.int32, len(words))
    ends = np.flatnonzero((numbers != number_of.get("", -1)) & (numbers != number_of[START]))
    ngrams = numbers[ends[:, None] + np.arange(1 - order, 1)]

    bits = len(vocabulary).bit_length()
    leading = ngrams[:, : 63 // bits].astype(np.int64)
    ngrams = ngrams[np.argsort(leading @ (1 << bits * np.arange(leading.shape[1], dtype=np.int64)[::-1]))]
    ngrams[:, -1] += len(vocabulary)
    written = np.array([word and f"{word} " for word in vocabulary] + [f'{word}","' for word in vocabulary], object)
    slices = (ngrams[start : start + _SLICE].ravel() for start in range(0, len(ngrams), _SLICE))
    return [('["' + "".join(written[part].tolist())[:-2] + "]").encode() for part in slices]


class Listed(NamedTuple):
    """The n-grams of some messages, which an import lists before it takes the write lock."""

    tokens: Sequence[str]
    order: int
    as_json: list[bytes]

    @classmethod
    def of(cls, tokens: Sequence[str], order: int) -> "Listed":
        return cls(tokens, order, _as_json(tokens, order))


async def count(
    database: Database, tokens: Sequence[str], order: int, change: int, ready: Listed | None = None
) -> None:
    """Add the n-grams of these messages (change 1), or subtract them (change -1)."""
    if ready is None or (ready.tokens, ready.order) != (tokens, order):
        ready = await asyncio.to_thread(Listed.of, tokens, order)
    # Few statements, in key order: SQLite then works without the GIL and visits each page once.
    listed = "FROM json_each(CAST(?1 AS TEXT))"
    for part in ready.as_json:
        await database.run(
            f"INSERT INTO ngram SELECT value, ?2 {listed} WHERE true"
            " ON CONFLICT (words) DO UPDATE SET count = count + excluded.count",
            (part, change),
        )
        if change < 0:
            await database.run(f"DELETE FROM ngram WHERE words IN (SELECT value {listed}) AND count = 0", (part,))
