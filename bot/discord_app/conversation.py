"""Answering a message that addresses the bot, and chiming in on one that does not."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import discord

from bot.discord_app import answering, cooldowns, replies
from bot.discord_app.audience import Reach
from bot.discord_app.chiming import Chimes
from bot.discord_app.client import Bot
from bot.discord_app.cooldowns import Allowance
from bot.i18n import _, set_language
from bot.problems import Problem, StorageProblem
from bot.render.answers import background_note
from bot.render.styles import DISCORD
from bot.service import answers, chiming
from lm.text import fold, is_han

if TYPE_CHECKING:
    from bot.language.conversation import Reply


def _is_addressed(message: discord.Message, guild: discord.Guild) -> bool:
    """The bot's own role counts: Discord offers it beside the bot, under the same name."""
    if message.mentions and guild.me in message.mentions:
        return True
    if message.role_mentions and guild.self_role in message.role_mentions:
        return True
    answered = message.reference and message.reference.resolved
    return isinstance(answered, discord.Message) and answered.author == guild.me


def _may_post(message: discord.Message, guild: discord.Guild) -> bool:
    held = message.channel.permissions_for(guild.me)
    return held.send_messages_in_threads if isinstance(message.channel, discord.Thread) else held.send_messages


def _locale(message: discord.Message, guild: discord.Guild) -> str:
    """A message carries no locale, and only community servers can set theirs, so its script decides first."""
    if han := "".join(filter(is_han, message.content[:100])):
        return "zh-CN" if fold(han) == han else "zh-TW"
    return guild.preferred_locale.value


class Conversation:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    @asynccontextmanager
    async def answering(self, message: discord.Message) -> AsyncIterator[None]:
        """Learn a person's message inside this block: the answer is worked out before, and so is not built from it."""
        guild, text = message.guild, None
        assert guild is not None
        is_asked = _is_addressed(message, guild)
        try:
            if (is_asked or await Chimes.of(self._bot).draw(message, guild.id)) and _may_post(message, guild):
                set_language(_locale(message, guild))
                text = await (self._answer if is_asked else self._remark)(message, guild)
        except Exception as error:
            replies.log_failure(f"a conversation in server {guild.id}", error)
        yield
        if text:
            may_quote = is_asked and message.channel.permissions_for(guild.me).read_message_history
            reference = {"reference": message.to_reference(fail_if_not_exists=False)} if may_quote else {}
            await message.channel.send(replies.fit(text), suppress_embeds=True, **reference)  # type: ignore[call-overload]

    async def _is_public(self, message: discord.Message, guild: discord.Guild) -> bool:
        return await self._bot.audiences.reach(guild.id, message.channel.id, message.author) is Reach.PUBLIC

    async def _answer(self, message: discord.Message, guild: discord.Guild) -> str | None:
        if not cooldowns.spend(self._bot, Allowance.MENTIONS, guild.id, message.author.id, message.id):
            return None
        try:
            if not await self._is_public(message, guild):
                return _("I chat only where every reader can also read the channels I learn from.")
            reply = await answers.reply(self._bot.service.server(guild.id), message.content)
        except Problem as problem:
            if isinstance(problem, StorageProblem):
                replies.log_failure(f"a conversation in server {guild.id}", problem)
            return str(problem)
        return self._worded(reply, guild) if reply else _("I have nothing fit to say to that: try other words.")

    async def _remark(self, message: discord.Message, guild: discord.Guild) -> str | None:
        """Unasked, the bot speaks only to the point, and leaves members who opted out alone."""
        server = self._bot.service.server(guild.id)
        if not await self._is_public(message, guild) or await chiming.has_opted_out(server, message.author.id):
            return None
        reply = await answers.reply(server, message.content)
        return self._worded(reply, guild) if reply and reply.topic else None

    def _worded(self, reply: "Reply", guild: discord.Guild) -> str:
        notes = [background_note(reply.messages)] if reply.on_background else []
        if not reply.messages:
            notes.append(answering.how_to_teach(guild.id, listens=self._bot.service.settings.listen))
        return "\n".join([DISCORD.text(reply.text), *map(DISCORD.note, notes)])
