"""/admin chime, and the draw that decides whether the bot speaks unprompted."""

import random

import discord
from discord import app_commands
from discord.ext import commands

from bot.discord_app import permissions, replies
from bot.discord_app.admin import admin
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _, ngettext
from bot.problems import Problem
from bot.service import chiming
from bot.store.rules import Chime

DEFAULT_COOLDOWN_MINUTES = 10
RELOAD_MINUTES = 60  # the file may have been restored, or unreadable last time


class Chimes(commands.Cog):
    """Keeps the settings in memory, so that a message costs one look-up."""

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self._chimes: dict[int, dict[int, Chime]] = {}  # by server and channel
        self._due: dict[int, int] = {}  # by server: when to read its file again
        self._last: dict[int, int] = {}  # by channel: when the bot last chimed in

    @staticmethod
    def of(bot: Bot) -> "Chimes":
        cog = bot.get_cog("Chimes")
        assert isinstance(cog, Chimes)
        return cog

    async def load(self, guild_id: int, time: int) -> None:
        self._due[guild_id] = time + RELOAD_MINUTES * 60_000  # first, so that one message of a flood waits
        self._chimes[guild_id] = await chiming.chimes(self.bot.service.server(guild_id))

    async def draw(self, message: discord.Message, guild_id: int) -> bool:
        """A win starts the cooldown at once, so that a burst of messages gets one answer."""
        time = replies.time_of(message.id)
        if time >= self._due.get(guild_id, 0):
            await self.load(guild_id, time)
        chime = self._chimes.get(guild_id, {}).get(message.channel.id)
        if chime is None or not message.content:
            return False
        if time - self._last.get(chime.channel, 0) < chime.cooldown_seconds * 1000 or random.random() >= chime.chance:
            return False
        self._last[chime.channel] = time
        return True


@admin.command(description=N_("Let the bot join in unprompted in a channel"))
@app_commands.describe(
    channel=N_("The channel, without its threads"),
    percent=N_("The chance for each message, such as 0.5; 0 turns it off"),
    cooldown=N_("The least number of minutes between two remarks (default: 10)"),
)
async def chime(
    interaction: Interaction,
    channel: discord.TextChannel | discord.VoiceChannel,
    percent: app_commands.Range[float, 0, 100],
    cooldown: app_commands.Range[int, 1, 10_080] = DEFAULT_COOLDOWN_MINUTES,
) -> None:
    if percent and not interaction.client.service.settings.listen:
        raise Problem(_("I cannot chime in without reading messages: ask my operator to set JIEHUA_LISTEN to true."))
    if percent and (missing := permissions.missing_permissions(channel, to_post=True)):
        text = _("I lack these permissions in {channel}, so grant them first: {missing}.")
        raise Problem(text.format(channel=channel.mention, missing=", ".join(missing)))
    await replies.defer(interaction)
    await chiming.set_chime(replies.server_of(interaction), Chime(channel.id, percent / 100, cooldown * 60))
    await Chimes.of(interaction.client).load(replies.guild_of(interaction).id, replies.time_of(interaction.id))
    text = ngettext(
        "In {channel} I chime in on {percent:g}% of messages, at most once in {minutes} minute.",
        "In {channel} I chime in on {percent:g}% of messages, at most once in {minutes} minutes.",
        cooldown,
    )
    text = text if percent else _("In {channel} I speak only when asked.")
    await replies.send(interaction, text.format(channel=channel.mention, percent=percent, minutes=cooldown))


async def setup(bot: Bot) -> None:
    await bot.add_cog(Chimes(bot))
