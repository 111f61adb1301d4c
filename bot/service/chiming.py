"""Where the bot may speak unprompted."""

from bot.service.server import Server
from bot.store import rules
from bot.store.rules import Chime


async def chimes(server: Server) -> dict[int, Chime]:
    """By channel."""
    if not server.exists():
        return {}
    async with server.reading() as database:
        return await rules.chimes(database)


async def set_chime(server: Server, chime: Chime) -> None:
    """A chance of 0 turns it off."""
    async with server.writing() as change:
        await rules.set_chime(change.database, chime)


async def has_opted_out(server: Server, member: int) -> bool:
    async with server.reading() as database:
        return await rules.is_barred(database, "member", member)
