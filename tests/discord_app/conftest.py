"""A real Bot on simcord, in a server with one public channel, an admin and two members."""

import logging
from contextlib import asynccontextmanager
from datetime import timedelta
from types import SimpleNamespace

import discord
import pytest
import simcord
from simcord.backend.models import Overwrite

from bot.discord_app.client import Bot
from bot.discord_app.upkeep import ROUNDS_AN_HOUR
from bot.service import Service

NO_VIEW = discord.PermissionOverwrite(view_channel=False)


class World:
    def __init__(self, env, settings):
        self.env, self.settings = env, settings
        self.guild = env.create_guild()
        self.owner = self.guild.add_member(self.guild.owner)
        self.general = self.guild.create_text_channel("general")
        self.managers = self.guild.create_role("managers", permissions=discord.Permissions(manage_guild=True))
        self.admin = self.join("admin", self.managers)
        self.alice, self.bob = self.join("alice"), self.join("bob")

    @property
    def bot(self):
        return self.env.bot

    @property
    def server(self):
        return self.bot.service.server(self.guild.id)

    def join(self, name, *roles):
        return self.guild.add_member(self.env.create_user(name), roles=roles)

    def private_channel(self, name, *roles):
        allowed = dict.fromkeys([*roles, self.bot.user], discord.PermissionOverwrite(view_channel=True))
        return self.guild.create_text_channel(name, overwrites={self.guild.default_role: NO_VIEW, **allowed})

    def seed(self, channel, *texts, author=None):
        """Post many messages without waiting for the bot after each."""
        return [self.env.backend.create_message(channel.id, (author or self.alice).id, text) for text in texts]

    def thread(self, parent, *, private=False):
        kind = discord.ChannelType.private_thread if private else discord.ChannelType.public_thread
        return self.env.backend.create_thread(parent.id, "thread", self.alice.id, type=kind.value)

    def archive(self, thread):
        self.env.backend.edit_channel(thread.id, {}, thread_metadata={"archived": True})

    def overwrite(self, channel, target, **permissions):
        allow, deny = discord.PermissionOverwrite(**permissions).pair()
        kind = 0 if isinstance(target, simcord.RoleHandle) else 1
        self.env.backend.set_overwrite(channel.id, Overwrite(target.id, kind, allow.value, deny.value))

    def pass_days(self, days):
        """Move Discord's clock and the bot's, without running the timers in between."""
        self.env.backend.clock._epoch += timedelta(days=days)

    async def upkeep_hour(self):
        await self.env.settle()
        for number in range(ROUNDS_AN_HOUR):
            await self.bot.get_cog("Upkeep").run_round(number)
        await self.bot.history.wait(self.guild.id, 10)

    async def learn(self, channel=None, **options):
        return await self.owner.slash(self.general, "admin learn", channel=channel or self.general, **options)

    async def texts(self):
        """What the server's file holds, sorted."""
        await self.env.settle()
        async with self.server.reading() as database:
            return sorted(text for (text,) in await database.rows("SELECT text FROM message"))

    @asynccontextmanager
    async def offline(self):
        """What happens inside reaches no bot. A new one then starts on the same files."""
        await self.env.settle()
        self.env.backend.subscribers.clear()
        yield
        old = self.bot.service
        await self.env.restart_bot(new_bot(self.settings))
        await old.close()
        await self.env.settle()

    async def restart(self):
        async with self.offline():
            pass


def new_bot(settings):
    bot = Bot(Service(settings))
    real_setup = bot.setup_hook

    async def setup_hook():
        newest_first = bot.http.logs_from

        # For `after`, Discord gives the oldest messages past that id, and simcord the newest.
        async def logs_from(channel, limit, before=None, after=None, around=None):
            if after is None:
                return await newest_first(channel, limit, before=before, around=around)
            return (await newest_first(channel, 10**9, after=after))[-limit:]

        bot.http.logs_from = logs_from
        await real_setup()

    bot.setup_hook = setup_hook
    return bot


@pytest.fixture
async def world(settings, caplog, monkeypatch):
    """Override `settings` to change the bot's. The test fails if the bot logs an error that it does not clear."""
    env = simcord.Env(new_bot(settings), shard_count=settings.shard_count or 1, check_errors=False, settle_timeout=30)
    clock = SimpleNamespace(time_ns=lambda: round(env.backend.clock.now().timestamp() * 1000) * 1_000_000)
    monkeypatch.setattr("bot.messages.time", clock)  # the bot keeps Discord's time
    await env.start()
    try:
        world = World(env, settings)
        await env.settle()
        yield world
    finally:
        await env.shutdown()
        await env.bot.service.close()
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []
