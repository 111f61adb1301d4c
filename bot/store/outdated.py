"""The stored messages that edits and deletes will remove, once those can be written."""

import asyncio
import json
from collections.abc import Sequence

from bot.messages import FOREVER, Deletion, Message, analyse
from bot.store.database import Database
from bot.store.messages import Row, Selection, read_rows

# The second case is a message that was imported under a stand-in key: see migration 004.
_STORED = """SELECT value, seq, text FROM json_each(?) CROSS JOIN message
    WHERE message.key = value
    OR (value >> 32 > 0 AND message.key BETWEEN -(value | 0x3FFFFF) AND -(value & ~0x3FFFFF))"""


async def outdated_rows(database: Database, events: Sequence[Message | Deletion]) -> list[Row]:
    edits = [event for event in events if isinstance(event, Message) and event.edited]
    texts: dict[int, str | None] = {
        record.message.key: record.text for record in await asyncio.to_thread(analyse, edits, "char")
    }
    texts |= {event.key: None for event in events if isinstance(event, Deletion)}
    stored = await database.rows(_STORED, (json.dumps(list(texts)),))
    return await read_rows(
        database, 0, FOREVER, Selection.seqs([seq for key, seq, text in stored if text != texts[key]])
    )
