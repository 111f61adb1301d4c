"""Learning text that does not come from Discord's events."""

import asyncio
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from bot.messages import Message, analyse, now
from bot.service.server import Server
from bot.store import rules

TYPED = 0  # the import id of lines typed at the terminal


class Learned(NamedTuple):
    learned: int
    barred: int  # by an opt-out, an erasure or the retention period
    empty: int  # nothing was left after cleaning
    known: int  # learned before, or deleted since


async def learn(server: Server, messages: Sequence[Message], import_id: int) -> Learned:
    """Learn a batch in one transaction. Two calls at once overlap: one tokenises while the other writes."""
    async with server.reading() as database:
        unit = (await database.info()).unit
    records = await asyncio.to_thread(analyse, messages, unit)
    async with server.writing() as change:
        if change.info.unit != unit:  # reindexed meanwhile
            records = await asyncio.to_thread(analyse, messages, change.info.unit)
        admitted = await rules.admitted(change.database, messages, imported=True)
        learned = await change.add(records, admitted, import_id)
    barred = sum(message.key not in admitted for message in messages)
    empty = sum(not record.tokens and record.message.key in admitted for record in records)
    return Learned(learned, barred, empty, max(len(messages) - learned - barred - empty, 0))


async def learn_line(server: Server, text: str) -> bool:
    """Learn a line typed at the terminal. False if nothing of it was worth learning."""
    message = Message(key=-1 - secrets.randbits(62), text=text, time=now())
    return (await learn(server, [message], TYPED)).learned == 1
