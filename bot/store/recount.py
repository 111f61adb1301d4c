"""Deriving tokens and counts from the stored text again, to compare them with the file's or to replace those."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from bot.messages import Message, Record, tokenised
from bot.store import ngrams
from bot.store.database import Database
from bot.store.messages import Change
from lm.text import TOKENIZER_VERSION, Unit

Progress = Callable[[int], object]  # told how many more messages are done

_CHUNK_CHARACTERS = 400_000
_PAGE = 500  # messages
_NGRAM_PAGE = 20_000


class Stored(NamedTuple):
    seq: int
    text: str
    tokens: str
    spellings: str


class Recount(NamedTuple):
    messages: int
    wrong_tokens: int  # messages whose text gives other tokens or spellings than those stored
    occurrences: int  # of n-grams, by the stored tokens
    counted: int  # the same, by the n-gram table
    counts_match: bool


async def _chunks(database: Database) -> AsyncIterator[list[Stored]]:
    """Of about the same size, however long the messages are."""
    query = f"SELECT seq, {', '.join(f'CAST({name} AS TEXT)' for name in Stored._fields[1:])} FROM message"
    chunk: list[Stored] = []
    size = last = 0
    while page := await database.rows(f"{query} WHERE seq > ? ORDER BY seq LIMIT {_PAGE}", (last,)):
        chunk += map(Stored._make, page)
        size, last = size + sum(len(row[1]) + 10 for row in page), page[-1][0]
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _cut_again(chunk: list[Stored], unit: Unit) -> list[tuple[Stored, Record]]:
    """Those that come out differently."""
    pairs = ((row, tokenised(Message(0, row.text), row.text.split("\n"), unit)) for row in chunk)
    return [(row, new) for row, new in pairs if (new.tokens, new.spellings) != row[2:] or not new.tokens]


def _tally(chunk: list[Stored], order: int) -> tuple[int, int]:
    listed = ngrams.longest_ngrams([row.tokens for row in chunk], order)
    return len(listed), sum(map(hash, listed))


async def recount(database: Database, progress: Progress) -> Recount:
    """In flat memory: each side adds up a 64-bit hash for every occurrence, so any difference changes the sum."""
    info = await database.info()
    messages = wrong = occurrences = digest = 0
    async for chunk in _chunks(database):
        wrong += len(await asyncio.to_thread(_cut_again, chunk, info.unit))
        found, hashed = await asyncio.to_thread(_tally, chunk, info.order)
        messages, occurrences, digest = messages + len(chunk), occurrences + found, digest + hashed
        progress(len(chunk))
    usable = "typeof(count) = 'integer' AND count > 0"
    counted = 0
    async with database.connection.execute(f"SELECT words, count FROM ngram WHERE {usable}") as cursor:
        while rows := list(await cursor.fetchmany(_NGRAM_PAGE)):
            counted += sum(count for _words, count in rows)
            digest -= sum(hash(words) * count for words, count in rows)
    has_strays = await database.value(f"SELECT 1 FROM ngram WHERE NOT ({usable}) LIMIT 1")
    return Recount(messages, wrong, occurrences, counted, not digest and counted == occurrences and not has_strays)


async def rebuild(change: Change, order: int, unit: Unit, progress: Progress) -> None:
    """Cut and count every message anew."""
    database = change.database
    await database.run("DELETE FROM ngram")
    await database.run("REINDEX")
    async for chunk in _chunks(database):
        changed = {row.seq: new for row, new in await asyncio.to_thread(_cut_again, chunk, unit)}
        await database.connection.executemany(
            "UPDATE message SET tokens = ?, spellings = ? WHERE seq = ?",
            [(new.tokens, new.spellings, seq) for seq, new in changed.items()],
        )
        tokens = [changed.get(row.seq, row).tokens for row in chunk]
        await ngrams.count(database, tokens, order, 1)
        progress(len(chunk))
    await database.run("DELETE FROM message WHERE tokens = ''")
    await database.run('UPDATE model SET "order" = ?, unit = ?, tokenizer = ?', (order, unit, TOKENIZER_VERSION))
    await change.start_epoch()
    change.removed = None
