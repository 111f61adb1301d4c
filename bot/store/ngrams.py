"""The n-gram table. It changes only together with the messages that it counts."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from bot.store.database import Database

if TYPE_CHECKING:
    from lm.compiled import Ints

# The tokeniser cuts a typed "<s>" into three tokens, so no text collides with these.
START, END = "<s>", "</s>"
# A statement keeps the old form of each page that it changes in memory, and takes its own copy of the text.
_SLICE, _MOST_SLICES = 10_000, 64
# An n-gram of Listed, given its text, places and radix as ?1, ?2 and ?3. SQLite cuts a blob in constant time.
_LISTED = "SELECT CAST(substr(?1, value / ?3 + 1, value % ?3) AS TEXT) AS words FROM json_each(?2)"


def longest_ngrams(tokens: Iterable[str], order: int) -> list[str]:
    """The longest n-gram that ends at each token and at each piece's end, for values of the `tokens` column."""
    text, starts, stops = _spans(tokens, order)
    return [text[start:stop].decode() for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]


def _spans(tokens: Iterable[str], order: int) -> "tuple[bytes, Ints, Ints]":
    """The pieces between their markers, and where each n-gram lies in that text, in nearly the table's order."""
    import numpy as np

    text = "".join([f"{START} {line} {END}\n" for line in "\n".join(tokens).split("\n") if line]).encode()
    data = np.frombuffer(text + bytes(8), np.uint8)
    stops = np.flatnonzero((data == ord(" ")) | (data == ord("\n")))  # of each word
    starts, words = np.concatenate([[0], stops + 1])[:-1], np.arange(len(stops))
    is_opening = data[starts - 1] != ord(" ")
    firsts = np.maximum(words - (order - 1), np.maximum.accumulate(words * is_opening))
    starts, stops = starts[firsts[~is_opening]], stops[~is_opening]
    eight_bytes_from = np.ndarray(len(text), ">u8", data, strides=(1,))
    in_order = np.argsort(eight_bytes_from[starts].astype(np.uint64))
    return text, starts[in_order], stops[in_order]


class Listed(NamedTuple):
    """The n-grams of some messages, which an import lists before it takes the write lock."""

    tokens: Sequence[str]
    order: int
    text: bytes
    places: list[str]  # JSON arrays with start * radix + length for each: that spares a string an n-gram
    radix: int

    @classmethod
    def of(cls, tokens: Sequence[str], order: int) -> "Listed":
        text, starts, stops = _spans(tokens, order)
        lengths = stops - starts
        radix = int(lengths.max(initial=0)) + 1
        places = starts * radix + lengths
        size = max(_SLICE, len(places) // _MOST_SLICES)
        slices = [json.dumps(places[at : at + size].tolist()) for at in range(0, len(places), size)]
        return cls(tokens, order, text, slices, radix)


async def count(
    database: Database, tokens: Sequence[str], order: int, change: int, ready: Listed | None = None
) -> None:
    """Add the n-grams of these messages (change 1), or subtract them (change -1)."""
    if ready is None or (ready.tokens, ready.order) != (tokens, order):
        ready = await asyncio.to_thread(Listed.of, tokens, order)
    # Few statements, in key order: SQLite then works without the GIL and visits each page once.
    for places in ready.places:
        listed = ready.text, places, ready.radix
        await database.run(
            f"INSERT INTO ngram SELECT words, ?4 FROM ({_LISTED}) WHERE true"
            " ON CONFLICT (words) DO UPDATE SET count = count + excluded.count",
            (*listed, change),
        )
        if change < 0:
            await database.run(f"DELETE FROM ngram WHERE words IN ({_LISTED}) AND count = 0", listed)
