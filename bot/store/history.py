"""The place reached in each channel's and thread's history. Ids from Discord grow with time, so an id is a place."""

import secrets
from collections.abc import Collection
from typing import Literal, NamedTuple

from bot.store.database import Database
from bot.store.messages import Selection

# new: being read from the start. resumed: the same, but events were missed meanwhile, so a recheck follows.
State = Literal["new", "resumed", "recheck", "done"]


class Stream(NamedTuple):
    channel: int  # or thread
    home: int  # the enabled channel: itself, or the thread's parent
    cursor: int  # messages up to this id have been read
    state: State
    round: int = 0  # changes with every write, so that a page fetched for an older state is dropped


async def streams(database: Database, home: int) -> dict[int, Stream]:
    return {row[0]: Stream(*row) for row in await database.rows("SELECT * FROM history WHERE home = ?", (home,))}


async def next_stream(database: Database, *, paused: bool, skipping: Collection[int] = ()) -> Stream | None:
    """Rechecks come first. A pause holds back everything else."""
    query = "SELECT * FROM history WHERE state != 'done' ORDER BY state != 'recheck', channel LIMIT ?"
    waiting = (Stream(*row) for row in await database.rows(query, (len(skipping) + 1,)))
    return next(
        (one for one in waiting if one.channel not in skipping and (one.state == "recheck" or not paused)), None
    )


async def is_current(database: Database, stream: Stream) -> bool:
    return bool(stream.round == await database.value("SELECT round FROM history WHERE channel = ?", (stream.channel,)))


async def save(database: Database, *changed: Stream) -> None:
    rows = [stream._replace(round=secrets.randbits(63)) for stream in changed]
    await database.connection.executemany("REPLACE INTO history VALUES (?, ?, ?, ?, ?)", rows)


async def drop(database: Database, channel: int) -> None:
    """With its threads."""
    await database.run("DELETE FROM history WHERE ? IN (channel, home)", (channel,))


async def unread(database: Database) -> list[Stream]:
    return [Stream(*row) for row in await database.rows("SELECT * FROM history WHERE state != 'done'")]


async def latest_keys(database: Database, channel: int, up_to: int, limit: int) -> list[int]:
    """Of stored messages, newest first."""
    query = "SELECT key FROM message WHERE channel = ? AND key BETWEEN 1 AND ? ORDER BY key DESC LIMIT ?"
    return [key for (key,) in await database.rows(query, (channel, up_to, limit))]


async def first_key(database: Database, channel: int) -> int | None:
    key: int | None = await database.value("SELECT min(key) FROM message WHERE channel = ? AND key > 0", (channel,))
    return key


async def learned_threads(database: Database, home: int) -> set[int]:
    query = "SELECT DISTINCT channel FROM message WHERE parent = ? AND import_id IS NULL"
    return {thread for (thread,) in await database.rows(query, (home,))}


async def parents(database: Database, keys: Collection[int]) -> dict[int, int]:
    """The channel of each of these messages that is stored and is in a thread."""
    condition, parameters = Selection.keys(keys)
    return dict(await database.rows(f"SELECT key, parent FROM message WHERE {condition} AND parent", parameters))


async def skip_to_latest(database: Database) -> None:
    """Count what was heard live as read. Only right while no event has been missed."""
    latest = "(SELECT key FROM message WHERE channel = history.channel AND import_id IS NULL ORDER BY key DESC LIMIT 1)"
    await database.run(f"UPDATE history SET cursor = {latest} WHERE state = 'done' AND {latest} > cursor")
