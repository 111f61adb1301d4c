"""Learning text that does not come from Discord's events."""

import asyncio
import secrets
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.messages import Message, Record, analyse, made_up_key, now, tokenised
from bot.service.server import Server
from bot.store import rules
from bot.store.database import ModelInfo
from bot.store.messages import Change
from bot.store.ngrams import Listed
from lm.text import Unit

TYPED = 0  # the import id of lines typed at the terminal


class Learned(NamedTuple):
    learned: int
    barred: int  # by an opt-out, an erasure or the retention period
    empty: int  # nothing was left after cleaning
    known: int  # learned before, or deleted since


class Batch(NamedTuple):
    """Messages made ready for one transaction, which takes far less time than making them ready."""

    records: list[Record]
    unit: Unit
    ngrams: Listed

    @classmethod
    def of(cls, records: list[Record], info: ModelInfo) -> "Batch":
        return cls(records, info.unit, Listed.of([record.tokens for record in records if record.tokens], info.order))


def tokenise_cleaned(messages: Iterable[Message], info: ModelInfo) -> Batch:
    """For messages whose text is clean already, with a piece a line."""
    return Batch.of([tokenised(message, message.text.split("\n"), info.unit) for message in messages], info)


async def add_batch(change: Change, batch: Batch, import_id: int) -> Learned:
    if change.info.unit != batch.unit:  # reindexed meanwhile
        cleaned = [record.message._replace(text=record.text) for record in batch.records]
        batch = await asyncio.to_thread(tokenise_cleaned, cleaned, change.info)
    messages = [record.message for record in batch.records]
    admitted = await rules.admitted(change.database, messages, imported=True)
    learned = await change.add(batch.records, admitted, import_id, batch.ngrams)
    barred = sum(message.key not in admitted for message in messages)
    empty = sum(not record.tokens and record.message.key in admitted for record in batch.records)
    return Learned(learned, barred, empty, max(len(messages) - learned - barred - empty, 0))


async def learn(server: Server, messages: Sequence[Message], import_id: int) -> Learned:
    """Clean and learn some messages in one transaction."""
    async with server.reading() as database:
        info = await database.info()
    batch = await asyncio.to_thread(lambda: Batch.of(analyse(messages, info.unit), info))
    async with server.writing() as change:
        return await add_batch(change, batch, import_id)


async def learn_line(server: Server, text: str) -> bool:
    """Learn a line typed at the terminal. False if nothing of it was worth learning."""
    message = Message(key=made_up_key(secrets.token_bytes()), text=text, time=now())
    return (await learn(server, [message], TYPED)).learned == 1
