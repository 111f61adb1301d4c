"""Counting a Discord message once when one source gives its id and another only its author and millisecond."""

import json
from collections.abc import Sequence

from bot.messages import STAND_INS, Message, stand_in_key
from bot.store.database import Database


def _stand_ins(messages: Sequence[Message]) -> dict[int, int]:
    """The true key for each stand-in that these messages would have had."""
    pairs = ((stand_in_key(message.author, message.time), message.key) for message in messages if message.key > 0)
    return {stand_in: key for stand_in, key in pairs if stand_in is not None}


async def identify(database: Database, messages: Sequence[Message]) -> None:
    """Give stored and erased messages their true keys, where these messages show them."""
    if not (true_keys := _stand_ins(messages)):
        return
    listed = "key IN (SELECT value FROM json_each(?1))"
    found = await database.rows(
        f"SELECT key FROM message WHERE {listed} UNION SELECT key FROM tombstone WHERE {listed}",
        (json.dumps(list(true_keys)),),
    )
    for table in ("message", "tombstone") if found else ():
        await database.connection.executemany(
            f"UPDATE OR IGNORE {table} SET key = ? WHERE key = ?", [(true_keys[key], key) for (key,) in found]
        )


async def superseded(database: Database, messages: Sequence[Message]) -> set[int]:
    """The stand-in keys among these whose message is here too, stored or deleted under its true key."""
    unsure = [(message.key, message.author, message.time) for message in messages if message.key in STAND_INS]
    if not unsure:
        return set()
    found = await database.value(
        "SELECT json_group_array(stand_in) FROM"
        " (SELECT json_extract(value, '$[0]') AS stand_in, json_extract(value, '$[1]') AS writer,"
        " json_extract(value, '$[2]') AS moment FROM json_each(?))"
        " WHERE EXISTS (SELECT 1 FROM message WHERE key > 0 AND time = moment AND author = writer)"
        " OR EXISTS (SELECT 1 FROM tombstone WHERE key BETWEEN -stand_in & ~0x3FFFFF AND -stand_in | 0x3FFFFF)",
        (json.dumps(unsure),),
    )
    return {*json.loads(found), *_stand_ins(messages)}
