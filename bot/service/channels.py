"""Which channels a server learns, and what happens to their text when that changes."""

from collections.abc import Callable
from typing import NamedTuple

from bot.service import forgetting
from bot.service.server import Server
from bot.store import history, recounting, rules
from bot.store.database import Database
from bot.store.messages import Change, Selection
from bot.store.rules import Channel

DELETED = "deleted"

# Given the audience role, why a channel does not qualify; None if it does.
Judge = Callable[[int | None, Channel], str | None]


class Standing(NamedTuple):
    audience_role: int | None
    channels: dict[int, Channel]

    def misjudged(self, judge: Judge) -> dict[int, str | None]:
        """The channels whose verdict has changed, each with the new one."""
        verdicts = {id: judge(self.audience_role, channel) for id, channel in self.channels.items()}
        return {id: verdict for id, verdict in verdicts.items() if verdict != self.channels[id].suspended}

    def with_text(self) -> list[int]:
        return [id for id, channel in self.channels.items() if not channel.suspended]


async def _standing(database: Database) -> Standing:
    return Standing((await rules.options(database)).audience_role, await rules.channels(database))


async def review(server: Server, judge: Judge) -> tuple[Standing, list[int]]:
    """Take out the text of channels that no longer qualify. Also returns those that qualify again."""
    if not server.exists():
        return Standing(None, {}), []
    async with server.reading() as database:
        standing = await _standing(database)
    if not standing.misjudged(judge):
        return standing, []
    async with server.writing() as change:
        return await _apply(change, judge)


async def set_audience(server: Server, role: int | None, judge: Judge) -> tuple[Standing, list[int]]:
    """One transaction, so that a wider audience never meets the text of a narrower one."""
    async with server.writing() as change:
        await rules.set_options(change.database, audience_role=role)
        return await _apply(change, judge)


async def _apply(change: Change, judge: Judge) -> tuple[Standing, list[int]]:
    database = change.database
    before = await _standing(database)
    verdicts = before.misjudged(judge)
    for id, verdict in verdicts.items():
        channel = before.channels[id]
        await rules.set_channel(database, channel._replace(suspended=verdict))
        if verdict:
            await recounting.remove(change, Selection.channel(id))
            await history.drop(database, id)
            if channel.stopped:
                await rules.drop_channel(database, id)
    return await _standing(database), [id for id, verdict in verdicts.items() if verdict is None]


async def enable(server: Server, id: int, since: int) -> None:
    """Learn a channel from that time on. For one that is being learned, only an earlier time changes anything."""
    async with server.writing() as change:
        database = change.database
        known = await rules.channels(database)
        before = known.get(id)
        if before is None or before.stopped or since < before.since:
            await rules.set_channel(database, Channel(id, since))
            await history.drop(database, id)
        await rules.set_options(database, joined=True)
        for channel in known.values():
            if channel.suspended == DELETED and channel.id != id:  # listed until now, so that an admin could see why
                await rules.drop_channel(database, channel.id)


async def stop(server: Server, id: int) -> None:
    """Learn nothing more from a channel, and keep its text."""
    async with server.writing() as change:
        channel = (await rules.channels(change.database)).get(id)
        if channel is None or channel.suspended:
            await rules.drop_channel(change.database, id)
        else:
            await rules.set_channel(change.database, channel._replace(stopped=True))


async def forget_stopped(server: Server, id: int) -> int:
    """Erase a stopped channel's text. It leaves no barrier, so enabling the channel reads its history again."""
    async with server.writing() as change:
        channel = (await rules.channels(change.database)).get(id)
        if channel and not channel.stopped:
            return 0  # enabled again while the question was showing
        await rules.drop_channel(change.database, id)
        await history.drop(change.database, id)
        removed = await recounting.remove(change, Selection.channel(id))
        await forgetting.hasten_scrub(change)
    await forgetting.scrub_if_due(server, 0)
    return removed


async def remove_deleted(server: Server, id: int) -> None:
    """Forget a thread or channel that Discord no longer has."""
    if server.exists():
        async with server.writing() as change:
            await change.remove(Selection.channel(id))
            await history.drop(change.database, id)
