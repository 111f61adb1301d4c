"""Erasing text: from every answer at once, and from the disk before the call returns."""

from typing import NamedTuple

from bot.messages import DAY, FOREVER
from bot.service.server import Server
from bot.store import messages, recounting, rules
from bot.store.messages import Change, Selection


class Barrier(NamedTuple):
    scope: rules.Scope
    id: int
    stop: int


class Erasure(NamedTuple):
    """What to erase, and what keeps it from coming back. `time` is the moment of the request."""

    selection: Selection
    barrier: Barrier | None = None
    for_good: bool = False
    unseen_keys: tuple[int, ...] = ()

    @classmethod
    def member(cls, member: int, time: int) -> "Erasure":
        return cls(Selection.author(member), Barrier("member", member, time), for_good=True)

    @classmethod
    def opt_out(cls, member: int) -> "Erasure":
        return cls.member(member, FOREVER)

    @classmethod
    def channel(cls, channel: int, time: int) -> "Erasure":
        return cls(Selection.channel(channel), Barrier("channel", channel, time))

    @classmethod
    def message(cls, key: int) -> "Erasure":
        return cls(Selection.keys([key]), unseen_keys=(key,))

    @classmethod
    def everything(cls, time: int) -> "Erasure":
        return cls(Selection.everything(), Barrier("server", rules.WHOLE_SERVER, time))

    @classmethod
    def expired(cls, days: int, time: int) -> "Erasure":
        return cls(Selection.older_than(time - days * DAY))

    @classmethod
    def phrase(cls, text: str) -> "Erasure":
        """Every message that holds the phrase, found as `/compare` finds it."""
        return cls(Selection.containing(text), for_good=True)


async def count(server: Server, erasure: Erasure) -> int:
    async with server.reading() as database:
        return await messages.count(database, erasure.selection)


async def erase(server: Server, erasure: Erasure) -> int:
    """Returns how many messages went, once no byte of them is left in the server's files."""
    async with server.writing() as change:
        if barrier := erasure.barrier:
            await rules.bar(change.database, barrier.scope, barrier.id, -FOREVER, barrier.stop)
        await change.bury([(key, FOREVER) for key in erasure.unseen_keys])
        removed = await recounting.remove(change, erasure.selection, for_good=erasure.for_good)
        await hasten_scrub(change)
    await scrub_if_due(server, 0)
    return removed


async def hasten_scrub(change: Change) -> None:
    """Make it due at once, so that upkeep finishes the job after a kill. Earlier edits and deletes go too."""
    await change.database.run("UPDATE model SET scrub_due = 0 WHERE scrub_due IS NOT NULL")


async def scrub_if_due(server: Server, time: int) -> None:
    async with server.connected() as database:
        due = (await database.info()).scrub_due
        if due is not None and due <= time:
            await database.scrub()


async def expire(server: Server, time: int) -> int:
    """Apply the retention period, and scrub what is due. Returns how many messages were too old."""
    async with server.reading() as database:
        days = (await rules.options(database)).retention_days
    removed = 0
    if days:
        async with server.writing() as change:
            removed = await change.remove(Erasure.expired(days, time).selection)
    await scrub_if_due(server, time)
    return removed
