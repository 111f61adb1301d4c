"""Work that nobody asks for: catching up after a gap, and tending each server's file once an hour."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import discord
from discord.ext import commands, tasks

from bot.discord_app import replies
from bot.discord_app.client import Bot
from bot.messages import now
from bot.service import upkeep

ROUNDS_AN_HOUR = 60
ARRIVALS_AT_ONCE = 4


@contextmanager
def _logged(during: str) -> Iterator[None]:
    """One server's failure must not end the others' upkeep."""
    try:
        yield
    except Exception as error:
        replies.log_failure(during, error)


class Upkeep(commands.Cog):
    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self._ready_shards: set[int] = set()  # those that have listed their servers in this session
        self._present: dict[int, discord.Guild] = {}  # servers whose events are arriving
        self._earlier: dict[int, discord.Guild] = {}  # those of an earlier session that have not arrived again
        self._owed: set[int] = set()  # servers whose catch-up has not begun
        self._arrivals = asyncio.Semaphore(ARRIVALS_AT_ONCE)

    async def cog_load(self) -> None:
        self.each_minute.start()

    async def cog_unload(self) -> None:
        self.each_minute.cancel()

    def _shard_of(self, guild_id: int) -> int:
        return (guild_id >> 22) % (self.bot.shard_count or 1)

    def _stored(self) -> list[int]:
        """The Discord servers on this process's shards that have a file."""
        names = [server.id for server in self.bot.service.stored_servers()]
        ids = [int(name) for name in names if name.isdecimal() and name == str(int(name))]
        return [id for id in ids if self._shard_of(id) in self._ready_shards]

    def _is_absent(self, guild_id: int) -> bool:
        """Never in an outage. A new session replaces the servers it lists, and leaves the others in the cache."""
        guild = self.bot.get_guild(guild_id)
        is_listed = guild is not None and (guild.unavailable or guild is not self._earlier.get(guild_id))
        return self._shard_of(guild_id) in self._ready_shards and not is_listed

    def _heard_everything(self, guild_id: int) -> bool:
        is_behind = guild_id in self._owed or self.bot.history.is_behind(guild_id)
        return self.bot.service.settings.listen and guild_id in self._present and not is_behind

    @commands.Cog.listener()
    async def on_shard_connect(self, shard: int) -> None:
        """A new session, which replays nothing. Each of its servers arrives again."""
        self._ready_shards.discard(shard)
        for guild_id in [id for id in self._present if self._shard_of(id) == shard]:
            self._earlier[guild_id] = self._present.pop(guild_id)

    @commands.Cog.listener()
    async def on_shard_ready(self, shard: int) -> None:
        self._ready_shards.add(shard)
        for guild_id in self._stored():
            if self._shard_of(guild_id) != shard or guild_id in self._present:
                continue
            if self._is_absent(guild_id):
                await self._tend(guild_id)
            elif guild := self.bot.audiences.available(guild_id):
                await self.on_arrival(guild)  # discord.py drops the event of one that comes just as it stops waiting

    @commands.Cog.listener("on_guild_available")
    @commands.Cog.listener("on_guild_join")
    async def on_arrival(self, guild: discord.Guild) -> None:
        self._present[guild.id] = guild
        self._earlier.pop(guild.id, None)
        if self.bot.service.server(guild.id).exists():
            self._owed.add(guild.id)
            await self._catch_up(guild.id)
        else:
            await self.bot.audiences.refresh(guild.id)  # its file may have been deleted since it was last here

    @commands.Cog.listener()
    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._present.pop(guild.id, None)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._present.pop(guild.id, None)
        server = self.bot.service.server(guild.id)
        if server.exists():
            await upkeep.note_membership(server, removed_at=now())

    async def _catch_up(self, guild_id: int) -> None:
        async with self._arrivals:
            with _logged(f"the upkeep of server {guild_id}"):
                if guild_id in self._owed and guild_id in self._present:
                    standing = await self.bot.audiences.refresh(guild_id)
                    if guild_id not in self._owed:
                        return  # a round of upkeep and the arrival both got here, and the other has begun
                    self._owed.discard(guild_id)
                    if homes := standing.with_text():
                        self.bot.history.read(guild_id, homes)
                    await self._tend(guild_id)

    async def _tend(self, guild_id: int) -> None:
        server = self.bot.service.server(guild_id)
        with _logged(f"the upkeep of server {guild_id}"):
            if self._is_absent(guild_id):
                await upkeep.tend_absent(server, now(), partial(self._is_absent, guild_id))
                return
            if guild_id in self._present:
                await upkeep.note_membership(server, removed_at=None)
                await self.bot.audiences.refresh(guild_id)  # the operator may have changed the file
            if self._heard_everything(guild_id):
                await upkeep.count_as_read(server, partial(self._heard_everything, guild_id))
            await upkeep.tend(server, now())

    @tasks.loop(minutes=1)
    async def each_minute(self) -> None:
        await self.run_round(self.each_minute.current_loop)

    async def run_round(self, number: int) -> None:
        """Each round opens a sixtieth of the files."""
        with _logged("tidying up"):
            await self.bot.service.tidy()
            if number % ROUNDS_AN_HOUR == 0 and (background := self.bot.service.background.store).exists():
                await upkeep.tend(background, now())
        for guild_id in self._present:
            server = self.bot.service.server(guild_id)
            if server.has_lost_events:
                server.has_lost_events = False
                self._owed.add(guild_id)
        for guild_id in list(self._owed):
            await self._catch_up(guild_id)
        self.bot.history.retry_interrupted()
        for guild_id in self._stored():
            if (guild_id >> 22) % ROUNDS_AN_HOUR == number % ROUNDS_AN_HOUR:
                await self._tend(guild_id)


async def setup(bot: Bot) -> None:
    await bot.add_cog(Upkeep(bot))
