"""Reading Discord's history a page at a time. A page commits together with its place, so a kill loses nothing."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bot.i18n import language
from bot.messages import DAY, DISCORD_EPOCH, FOREVER, Message, now
from bot.service.events import apply_events
from bot.service.server import Server
from bot.store import history, rules
from bot.store.database import Database
from bot.store.history import Stream
from bot.store.messages import Selection

# Edits and deletes that were missed are looked for in each stream's last days, within these numbers of messages.
RECHECK_SPAN = 3 * DAY
RECHECK_LEAST, RECHECK_MOST = 50, 500


class Source(NamedTuple):
    """A channel or thread, as Discord lists it now."""

    id: int
    last_message: int = 0
    dormant: bool = False  # archived long ago


class Request(NamedTuple):
    stream: Stream
    newest_stored: int  # a message stored later may be newer than the page, so its absence proves nothing


class Page(NamedTuple):
    messages: Sequence[Message]  # those that are a person's own words
    last: int  # the id of the page's newest message of any kind, or 0
    is_final: bool


async def plan(server: Server, home: int, sources: Iterable[Source]) -> set[int]:
    """Queue what is unread, and a recheck of the rest. Returns the known threads that `sources` lacks."""
    async with server.writing() as change:
        database = change.database
        channel = (await rules.channels(database)).get(home)
        if channel is None or channel.suspended:
            return set()
        known = await history.streams(database, home)
        unlisted = known.keys() | await history.learned_threads(database, home)
        floor, queued = await _floor(database, channel), []
        for source in sources:
            unlisted.discard(source.id)
            stream = known.get(source.id)
            if stream is None:
                queued.append(await _from_start(database, source.id, home, floor))
            elif stream.state in ("new", "resumed"):
                queued.append(stream._replace(state="resumed"))
            elif not source.dormant or source.last_message > stream.cursor:
                queued.append(await _rewound(database, stream))
        await history.save(database, *queued)
        return unlisted


async def start_over(server: Server) -> None:
    """Have the next plan read every channel from its start."""
    async with server.writing() as change:
        for channel in await rules.channels(change.database):
            await history.drop(change.database, channel)


async def _floor(database: Database, channel: rules.Channel) -> int:
    """The id below which nothing would be admitted."""
    days = (await rules.options(database)).retention_days
    since = max(channel.since, now() - days * DAY if days else 0)
    return max(((since - DISCORD_EPOCH) << 22) - 1, 0)


async def _from_start(database: Database, channel: int, home: int, floor: int) -> Stream:
    first = await history.first_key(database, channel)
    return Stream(channel, home, min(floor, first - 1) if first else floor, "new")


async def _rewound(database: Database, stream: Stream) -> Stream:
    keys = await history.latest_keys(database, stream.channel, stream.cursor, RECHECK_MOST)
    recent = [key for key in keys if key > keys[0] - (RECHECK_SPAN << 22)]
    checked = max(recent, keys[:RECHECK_LEAST], key=len)
    return stream._replace(cursor=checked[-1] - 1 if checked else stream.cursor, state="recheck")


async def next_request(server: Server, skipping: Collection[int] = ()) -> Request | None:
    async with server.reading() as database:
        paused = await rules.is_barred(database, "server", rules.WHOLE_SERVER)
        stream = await history.next_stream(database, paused=paused, skipping=skipping)
        if stream is None:
            return None
        return Request(stream, max(await history.latest_keys(database, stream.channel, FOREVER, 1), default=0))


async def commit(server: Server, request: Request, page: Page) -> None:
    """Learn the page, and forget each stored message that it should have held and did not."""
    stream = request.stream
    async with server.writing() as change:
        database = change.database
        if not await history.is_current(database, stream):
            return
        covered = max(page.last, request.newest_stored) if page.is_final else page.last
        listed = Selection.keys([message.key for message in page.messages])
        # No tombstone: Discord also sends an empty page when a permission has just been taken away.
        await change.remove(
            Selection(
                f"channel = ? AND key > ? AND key <= ? AND NOT {listed.condition}",
                (stream.channel, stream.cursor, covered, *listed.parameters),
            )
        )
        await apply_events(change, page.messages)
        stream = stream._replace(cursor=max(stream.cursor, page.last))
        stopped = (await rules.channels(database))[stream.home].stopped
        if page.is_final or (stopped and stream.cursor >= request.newest_stored):
            stream = await _rewound(database, stream) if stream.state == "resumed" else stream._replace(state="done")
        await history.save(database, stream)


async def report_to(server: Server, channel: int | None) -> None:
    """Note where to say that reading is done, in the language of whoever is asking now."""
    async with server.writing() as change:
        await rules.set_options(change.database, report_channel=channel, report_language=language())


async def take_report(server: Server) -> tuple[int, str] | None:
    """That channel and language, once, and only if nothing is left to read."""
    async with server.reading() as database:
        options = await rules.options(database)
        if options.report_channel is None or await history.unread(database):
            return None
    await report_to(server, None)
    return options.report_channel, options.report_language or "en"
