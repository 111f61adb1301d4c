"""A member's view of their own data, and their way back in. Erasing is in `forgetting`."""

import asyncio
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from bot.service.server import Server
from bot.store import members, rules
from bot.store.members import Holding, Kept


class Summary(NamedTuple):
    holding: Holding
    opted_out: bool
    retention_days: int | None


async def summary(server: Server, member: int) -> Summary:
    async with server.reading() as database:
        return Summary(
            await members.holding(database, member),
            await rules.is_barred(database, "member", member),
            (await rules.options(database)).retention_days,
        )


async def opt_in(server: Server, member: int, time: int) -> bool:
    """Learn what the member writes from now on. False if they had not opted out."""
    async with server.writing() as change:
        was_out = await rules.is_barred(change.database, "member", member)
        await rules.lift(change.database, "member", member, time)
    return was_out


async def export(server: Server, member: int, file_size: int) -> list[bytes]:
    """The member's messages as JSON files, each within that size."""
    async with server.reading() as database:
        kept = await members.kept(database, member)
    return await asyncio.to_thread(_files, kept, file_size)


def _files(kept: Iterable[Kept], file_size: int) -> list[bytes]:
    files: list[list[bytes]] = []
    room = 0
    for line in map(_line, kept):
        if len(line) + 2 > room:
            files.append([])
            room = file_size - len(b"[\n\n]\n")
        files[-1].append(line)
        room -= len(line) + 2
    return [b"[\n" + b",\n".join(lines) + b"\n]\n" for lines in files]


def _line(message: Kept) -> bytes:
    """Ids are strings, since many JSON readers would round them."""
    time = None if message.time is None else datetime.fromtimestamp(message.time / 1000, UTC).isoformat()
    fields = {
        "id": str(message.key) if message.key > 0 else None,
        "time": time,
        "channel": str(message.channel) if message.channel else None,
        "imported": bool(message.imported),
        "text": message.text,
    }
    return json.dumps(fields, ensure_ascii=False).encode()
