"""Following a server as it changes: its messages, and who can read its channels."""

import discord
from discord.ext import commands

from bot.discord_app.client import Bot
from bot.discord_app.conversation import Conversation
from bot.discord_app.conversion import is_own_words, stored_form
from bot.messages import Deletion
from bot.service import channels


def _public_parent(message: discord.Message) -> int | None:
    """A private or unknown thread gets no parent, and so belongs to no enabled channel."""
    thread = message.channel
    return thread.parent_id if isinstance(thread, discord.Thread) and not thread.is_private() else None


class Listening(commands.Cog):
    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self._conversation = Conversation(bot)

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        if message.guild is None or not is_own_words(message):
            return
        guild_id, parent = message.guild.id, _public_parent(message)
        async with self._conversation.answering(message):
            if self.bot.service.settings.listen and self.bot.audiences.may_learn(
                guild_id, parent or message.channel.id
            ):
                self.bot.service.server(guild_id).post(stored_form(message, parent))

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if event.guild_id is None or not is_own_words(event.message):
            return
        edit = stored_form(event.message, _public_parent(event.message))
        server = self.bot.service.server(event.guild_id)
        if self.bot.service.settings.listen:
            server.post(edit._replace(edited=edit.edited or 1))
        elif edit.edited:
            server.post(edit._replace(text=""))  # the new text is not ours to read, and the old one is gone

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        if event.guild_id is not None:
            self.bot.service.server(event.guild_id).post(Deletion(event.message_id))

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        if event.guild_id is not None:
            for key in event.message_ids:
                self.bot.service.server(event.guild_id).post(Deletion(key))

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await channels.remove_deleted(self.bot.service.server(event.guild_id), event.thread_id)

    @commands.Cog.listener("on_guild_channel_update")
    @commands.Cog.listener("on_guild_channel_delete")
    @commands.Cog.listener("on_guild_role_update")
    @commands.Cog.listener("on_guild_role_delete")
    @commands.Cog.listener("on_member_update")  # without the members intent, only the bot's own
    async def on_access_change(
        self, changed: discord.abc.GuildChannel | discord.Role | discord.Member, after: object = None
    ) -> None:
        await self.bot.audiences.current(changed.guild.id)


async def setup(bot: Bot) -> None:
    await bot.add_cog(Listening(bot))
