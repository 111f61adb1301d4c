"""What a server's file holds about one member."""

from typing import NamedTuple

from bot.store.database import Database


class Holding(NamedTuple):
    messages: int
    first: int | None  # the times of the oldest and the newest
    last: int | None


class Kept(NamedTuple):
    key: int
    time: int | None
    channel: int | None
    imported: bool
    text: str


async def holding(database: Database, member: int) -> Holding:
    query = "SELECT count(*), min(time), max(time) FROM message"
    return Holding(*(await database.rows(f"{query} WHERE author = ?", (member,)))[0])


async def kept(database: Database, member: int) -> list[Kept]:
    query = "SELECT key, time, channel, import_id IS NOT NULL, text FROM message WHERE author = ? ORDER BY time, seq"
    return [Kept(*row) for row in await database.rows(query, (member,))]
