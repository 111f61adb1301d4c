"""The menu entry that removes one of the bot's replies."""

from contextlib import suppress

import discord
from discord import app_commands

from bot.discord_app import replies, views
from bot.discord_app.admin import is_moderator
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _
from bot.problems import Problem
from bot.render.styles import DISCORD
from bot.service import blocking

LONGEST_ENTRY = 500  # characters; several phrases fit


async def _asker(message: discord.Message) -> int | None:
    """Who ran the command, or wrote the message that this answers."""
    if message.interaction_metadata:
        return message.interaction_metadata.user.id
    if message.reference and message.reference.message_id:
        with suppress(discord.NotFound, discord.Forbidden):
            return (await message.channel.fetch_message(message.reference.message_id)).author.id
    return None


async def _remove(message: discord.Message) -> str:
    try:
        await message.delete()
    except discord.Forbidden:
        return _("I cannot remove it without View Channel here: a moderator can delete it like any message.")
    except discord.NotFound:
        return _("That reply was already gone.")
    return _("The reply is removed.")


class _RemovalForm(views.Modal):
    def __init__(self, message: discord.Message) -> None:
        super().__init__(title=_("Remove this reply"), timeout=14 * 60)
        self._message = message
        self.phrase: discord.ui.TextInput[_RemovalForm] = discord.ui.TextInput(
            custom_id="phrase", required=False, max_length=LONGEST_ENTRY
        )
        self.add_item(discord.ui.Label(text=_("Also block a phrase (optional)"), component=self.phrase))

    async def on_submit(self, interaction: Interaction, /) -> None:  # type: ignore[override]
        if not is_moderator(interaction):
            raise Problem(_("This needs the Manage Messages permission: ask someone who has it."))
        await replies.defer(interaction)
        lines = [await _remove(self._message)]
        if self.phrase.value.strip():
            lines.append(await self._block(interaction))
        await replies.send(interaction, "\n".join(lines))

    async def _block(self, interaction: Interaction) -> str:
        try:
            changed = (await blocking.block(replies.server_of(interaction), self.phrase.value)).changed
        except Problem as problem:  # the reply is gone all the same, and the moderator should hear both
            return str(problem)
        if not changed:
            return _("That was blocked already.")
        return f"{_('Blocked from every answer:')} {DISCORD.text(', '.join(changed))}"


@app_commands.context_menu(name=N_("Remove this reply"))
async def remove_reply(interaction: Interaction, message: discord.Message) -> None:
    if message.author != interaction.client.user:
        raise Problem(_("I can remove only my own replies: choose one of those."))
    if is_moderator(interaction):
        await interaction.response.send_modal(_RemovalForm(message))
        return
    await replies.defer(interaction)
    if await _asker(message) != interaction.user.id:
        raise Problem(_("Only the member who asked for a reply, or someone with Manage Messages, can remove it."))
    await replies.send(interaction, await _remove(message))


async def setup(bot: Bot) -> None:
    bot.tree.add_command(remove_reply)
