"""/admin forget, and the menu entry that forgets one message."""

import asyncio
from collections.abc import Callable
from functools import partial

import discord
from discord import app_commands

from bot.discord_app import erasing, replies
from bot.discord_app.admin import ManagersOnly, admin, is_moderator, require_manager
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.discord_app.views import Confirmation
from bot.i18n import N_, _
from bot.problems import Problem
from bot.service import forgetting
from bot.service.forgetting import Erasure

forget = ManagersOnly(name="forget", description=N_("Erase learned text for good"), parent=admin)


async def _ask_then_erase(interaction: Interaction, erasure_at: Callable[[int], Erasure], *notes: str) -> None:
    """The erasure reaches up to the moment of the click."""
    await replies.defer(interaction)
    server = replies.server_of(interaction)
    count = await forgetting.count(server, erasure_at(0))

    async def erase(click: Interaction) -> str:
        return erasing.receipt(await forgetting.erase(server, erasure_at(replies.time_of(click.id))), *notes)

    question = "\n".join([erasing.question(count), *notes])
    await replies.send(interaction, question, view=Confirmation(_("Erase"), erase, check=require_manager))


@forget.command(description=N_("Erase what one member has written"))
@app_commands.describe(member=N_("A member, or the id of one who has left"))
async def member(interaction: Interaction, member: discord.User) -> None:
    note = _("Nothing that {member} has written so far will be learned again.").format(member=member.mention)
    await _ask_then_erase(interaction, partial(Erasure.member, member.id), note, erasing.unmatched_imports())


@forget.command(description=N_("Erase what was written in a channel or thread"))
@app_commands.describe(channel=N_("A channel, with its threads, or one thread"))
async def channel(
    interaction: Interaction, channel: app_commands.AppCommandChannel | app_commands.AppCommandThread
) -> None:
    note = _("Nothing written in {channel} so far will be learned again. To keep out new messages, use `/admin stop`.")
    await _ask_then_erase(interaction, partial(Erasure.channel, channel.id), note.format(channel=channel.mention))


@forget.command(description=N_("Erase every message that contains a phrase"))
@app_commands.describe(phrase=N_("Letter case, width and script do not matter"))
async def phrase(interaction: Interaction, phrase: app_commands.Range[str, 1, 200]) -> None:
    await replies.defer(interaction)
    erasure = await asyncio.to_thread(Erasure.phrase, phrase)
    note = _("New messages can teach me the phrase again, unless you block it. The block list keeps its own entries.")
    await _ask_then_erase(interaction, lambda _time: erasure, note)


@forget.command(description=N_("Erase everything that the bot has learned on this server"))
async def everything(interaction: Interaction) -> None:
    note = _("No history from before now will be read again. Channels, opt-outs and blocked phrases stay as they are.")
    await _ask_then_erase(interaction, Erasure.everything, note)


@app_commands.context_menu(name=N_("Forget this message"))
async def forget_message(interaction: Interaction, message: discord.Message) -> None:
    if message.author.id != interaction.user.id and not is_moderator(interaction):
        raise Problem(_("Only its author, or someone with Manage Messages, can make me forget a message."))
    await replies.defer(interaction)
    if await forgetting.erase(replies.server_of(interaction), Erasure.message(message.id)):
        await replies.send(interaction, erasing.receipt(1))
    else:
        await replies.send(interaction, _("I had not learned that message, and now I never will."))


async def setup(bot: Bot) -> None:
    bot.tree.add_command(forget_message)
