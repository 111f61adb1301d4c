"""Fetching history from Discord: a channel's first reading, catching up after a gap, and a resync."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

import discord

from bot.discord_app import replies
from bot.discord_app.conversion import is_own_words, stored_form
from bot.discord_app.permissions import Learnable
from bot.i18n import _, speaking
from bot.service import Server, channels, history
from bot.service.history import Page, Request, Source

if TYPE_CHECKING:
    from bot.discord_app.client import Bot

Result = TypeVar("Result")

log = logging.getLogger(__name__)

PAGE_SIZE = 100
PAGES_A_TURN = 20
FAILURES_AN_ATTEMPT = 10  # Discord bans an address that keeps being refused
SERVERS_AT_ONCE = 4  # for reading that nobody waits for; Discord allows 50 requests a second in all
RETRY_SECONDS = (0.5, 2.0, 4.0)  # after these, upkeep tries again every minute


@dataclass
class _Reading:
    """One server's outstanding work. The places reached are in its file."""

    unplanned: set[int] = field(default_factory=set)
    task: "asyncio.Task[None] | None" = None
    is_urgent: bool = False  # an admin asked for it


class HistoryReader:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot
        self._readings: dict[int, _Reading] = {}
        self._watchers: Counter[int] = Counter()
        self._turns = asyncio.Semaphore(SERVERS_AT_ONCE)

    def read(self, guild_id: int, homes: Iterable[int] = (), *, urgent: bool = False) -> None:
        """Bring these channels and their threads up to date, and go on with whatever else is unread."""
        if not self._bot.service.settings.listen or self._bot.is_closed():
            return
        reading = self._readings.setdefault(guild_id, _Reading())
        reading.unplanned.update(homes)
        reading.is_urgent |= urgent
        if reading.task:
            reading.task.cancel()
        reading.task = asyncio.create_task(self._run(guild_id, reading))

    def is_behind(self, guild_id: int) -> bool:
        """Whether reading is under way, or was interrupted."""
        return guild_id in self._readings

    def is_reading(self, guild_id: int) -> bool:
        reading = self._readings.get(guild_id)
        return bool(reading and reading.task and not reading.task.done())

    def retry_interrupted(self) -> None:
        for guild_id in list(self._readings):
            if not self.is_reading(guild_id) and self._bot.audiences.available(guild_id):
                self.read(guild_id)

    @contextmanager
    def watched(self, guild_id: int) -> Iterator[None]:
        """While a reply shows the progress, the end needs no message of its own."""
        self._watchers[guild_id] += 1
        try:
            yield
        finally:
            self._watchers[guild_id] -= 1

    async def wait(self, guild_id: int, seconds: float) -> None:
        """For the end of reading, but no longer than that."""
        if (reading := self._readings.get(guild_id)) and reading.task:
            await asyncio.wait([reading.task], timeout=seconds)

    async def close(self) -> None:
        tasks = [reading.task for reading in self._readings.values() if reading.task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, guild_id: int, reading: _Reading) -> None:
        job = _Job(self._bot, guild_id, reading)
        try:
            has_more = True
            while has_more:
                async with nullcontext() if reading.is_urgent else self._turns:
                    has_more = await job.take_turn()
            if job.failed:
                return
            await job.report(is_watched=self._watchers[guild_id] > 0)
            del self._readings[guild_id]
        except _Outage:
            log.info("Server %d is out of reach, so its history waits", guild_id)
        except Exception as error:
            replies.log_failure(f"reading the history of server {guild_id}", error)


class _Outage(Exception):
    pass


async def _retrying(fetch: Callable[[], Awaitable[Result]]) -> Result:
    """discord.py waits out a 429 and retries most 5xx answers, but not a 503."""
    for seconds in RETRY_SECONDS:
        try:
            return await fetch()
        except discord.HTTPException as error:
            if error.status < 500:
                raise
        await asyncio.sleep(seconds)
    return await fetch()


class _Job:
    """One attempt at a server's outstanding work. It may be cancelled at any point."""

    def __init__(self, bot: "Bot", guild_id: int, reading: _Reading) -> None:
        self._bot, self._guild_id, self._unplanned = bot, guild_id, reading.unplanned
        self._is_urgent = reading.is_urgent
        self._server: Server = bot.service.server(guild_id)
        self.failed: set[int] = set()  # one channel's trouble must not hold up the others

    @property
    def _guild(self) -> discord.Guild:
        if guild := self._bot.audiences.available(self._guild_id):
            return guild
        raise _Outage

    async def _whole(self, step: Awaitable[Result]) -> Result:
        """Let a step on the store finish even if this job is cancelled."""

        async def run() -> Result:
            return await step

        return await asyncio.shield(self._bot.service.start(run(), quiet=True))

    async def take_turn(self) -> bool:
        """Returns whether there is more to read."""
        for home in self._unplanned - self.failed:
            if await self._attempt(home, self._plan(home)):
                self._unplanned.discard(home)
        for _page in range(PAGES_A_TURN):
            if len(self.failed) >= FAILURES_AN_ATTEMPT:
                return False
            request = await self._whole(history.next_request(self._server, self.failed))
            if request is None:
                return False
            await self._attempt(request.stream.channel, self._read_page(request))
        return True

    async def _attempt(self, channel: int, work: Awaitable[object]) -> bool:
        try:
            await work
        except discord.NotFound:
            await self._whole(channels.remove_deleted(self._server, channel))
        except discord.HTTPException as error:
            replies.log_failure(f"reading channel {channel}", error)
            self.failed.add(channel)
        return channel not in self.failed

    async def _plan(self, home: int) -> None:
        channel = self._guild.get_channel(home)
        standing = await self._whole(self._bot.audiences.current(self._guild_id))
        if not isinstance(channel, Learnable) or home not in standing.with_text():
            return
        # What an admin asks for rests on Discord's own list of open threads, in case an event was missed.
        listed = await _retrying(self._guild.active_threads) if self._is_urgent else []
        sources = await _retrying(lambda: _sources(channel, listed))
        for thread in await self._whole(history.plan(self._server, home, sources)):
            # Ask before forgetting it: it may have been archived or reopened while the list was being read.
            await self._attempt(thread, self._bot.fetch_channel(thread))

    async def _read_page(self, request: Request) -> None:
        stream = request.stream
        source = self._bot.get_partial_messageable(stream.channel, guild_id=self._guild.id)

        async def fetch() -> list[discord.Message]:
            after = discord.Object(stream.cursor)
            return [message async for message in source.history(limit=PAGE_SIZE, after=after)]

        fetched = await _retrying(fetch)
        parent = stream.home if stream.home != stream.channel else None
        messages = [stored_form(message, parent) for message in fetched if is_own_words(message)]
        page = Page(messages, max((message.id for message in fetched), default=0), len(fetched) < PAGE_SIZE)
        await self._whole(history.commit(self._server, request, page))

    async def report(self, *, is_watched: bool) -> None:
        """An interaction's reply can be edited for 15 minutes only, so a longer reading ends with a message."""
        wanted = await self._whole(history.take_report(self._server))
        if wanted is None or is_watched:
            return
        place, language = wanted
        with speaking(language), suppress(discord.Forbidden, discord.NotFound):
            text = _("I have finished reading the history. `/admin status` shows what I learned.")
            await self._bot.get_partial_messageable(place).send(text)


async def _sources(channel: Learnable, open_threads: list[discord.Thread]) -> list[Source]:
    """The channel itself, unless it is a forum, and its public threads, archived ones included."""
    sources = [] if isinstance(channel, discord.ForumChannel) else [Source(channel.id)]
    if isinstance(channel, discord.TextChannel | discord.ForumChannel):
        threads = {thread.id: thread for thread in open_threads + channel.threads if thread.parent_id == channel.id}
        threads |= {thread.id: thread async for thread in channel.archived_threads(limit=None)}
        threads |= {thread.id: thread for thread in channel.threads}  # any that was reopened meanwhile
        long_ago = discord.utils.utcnow() - timedelta(milliseconds=history.RECHECK_SPAN)
        sources += [
            Source(thread.id, thread.last_message_id or 0, thread.archived and thread.archive_timestamp < long_ago)
            for thread in threads.values()
            if not thread.is_private()
        ]
    return sources
