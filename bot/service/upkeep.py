"""What time does to a server's file: expiry, scrubbing, and deletion once the bot has been removed."""

import logging
from collections.abc import Callable

from bot.messages import DAY
from bot.service import forgetting, importing
from bot.service.server import Server
from bot.store import history, rules

log = logging.getLogger(__name__)

GRACE_DAYS = 7


async def note_membership(server: Server, *, removed_at: int | None) -> None:
    """The bot is in the server, or was until that time."""
    async with server.reading() as database:
        options = await rules.options(database)
    if not options.joined or options.removed_at != removed_at:
        async with server.writing() as change:
            await rules.set_options(change.database, joined=True, removed_at=removed_at)


async def tend_absent(server: Server, time: int, is_absent: Callable[[], bool]) -> None:
    """For a server that the bot is not in. One that it never joined holds the operator's text, and stays."""
    async with server.reading() as database:
        options = await rules.options(database)
    if options.joined and is_absent():  # asked again, since the lock may have been a long wait
        if options.removed_at is None:
            log.warning("The bot is no longer in server %s, whose data goes in %d days", server.id, GRACE_DAYS)
            await note_membership(server, removed_at=time)
        elif time >= options.removed_at + GRACE_DAYS * DAY:
            await server.delete()
            log.info("Deleted the data of server %s", server.id)
            return
    await tend(server, time)


async def tend(server: Server, time: int) -> None:
    await importing.undo_abandoned(server)
    await forgetting.expire(server, time)


async def count_as_read(server: Server, heard_everything: Callable[[], bool]) -> None:
    """Move each place in history up to the live messages, so that the next catch-up is short."""
    async with server.writing() as change:
        if heard_everything() and not server.has_lost_events:
            await history.skip_to_latest(change.database)
