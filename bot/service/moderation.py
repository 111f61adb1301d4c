"""Pausing, the retention period, and the overview that an admin sees."""

from typing import NamedTuple

from bot.messages import DAY, FOREVER
from bot.service import forgetting
from bot.service.server import Server
from bot.store import history, messages, rules
from bot.store.history import Stream
from bot.store.messages import Selection


class ChannelOverview(NamedTuple):
    channel: rules.Channel
    messages: int
    unread: list[Stream]
    forgotten_until: int


class Overview(NamedTuple):
    channels: list[ChannelOverview]
    options: rules.Options
    paused: bool
    other_messages: int  # imported, and in no enabled channel


async def overview(server: Server) -> Overview:
    async with server.reading() as database:
        unread, cut_offs = await history.unread(database), await rules.cut_offs(database)
        channels = [
            ChannelOverview(
                channel,
                await messages.count(database, Selection.channel(id)),
                [stream for stream in unread if stream.home == id],
                max(cut_offs.get(id, 0), cut_offs.get(rules.WHOLE_SERVER, 0)),
            )
            for id, channel in (await rules.channels(database)).items()
        ]
        return Overview(
            channels,
            await rules.options(database),
            await rules.is_barred(database, "server", rules.WHOLE_SERVER),
            await messages.count(database, Selection.everything()) - sum(one.messages for one in channels),
        )


async def pause(server: Server, time: int) -> None:
    async with server.writing() as change:
        if not await rules.is_barred(change.database, "server", rules.WHOLE_SERVER):
            await rules.bar(change.database, "server", rules.WHOLE_SERVER, time)


async def resume(server: Server, time: int) -> bool:
    """False if learning was not paused."""
    async with server.writing() as change:
        was_paused = await rules.is_barred(change.database, "server", rules.WHOLE_SERVER)
        await rules.lift(change.database, "server", rules.WHOLE_SERVER, time)
    return was_paused


async def set_retention(server: Server, days: int | None, time: int) -> int:
    """Returns how many messages were too old, once their bytes are gone."""
    async with server.writing() as change:
        if before := (await rules.options(change.database)).retention_days:
            # What has expired stays forgotten under a longer period.
            await rules.bar(change.database, "server", rules.WHOLE_SERVER, -FOREVER, time - before * DAY)
        await rules.set_options(change.database, retention_days=days)
    return await forgetting.erase(server, forgetting.Erasure.expired(days, time)) if days else 0
