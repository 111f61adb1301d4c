"""/privacy: what any member can do about their own text. It works in a pause, and outside the audience."""

import io

import discord
from discord import app_commands

from bot.discord_app import erasing, replies, status
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.discord_app.views import Confirmation
from bot.i18n import N_, _, ngettext
from bot.render.styles import DISCORD
from bot.service import forgetting, privacy
from bot.service.forgetting import Erasure

MAX_FILE_BYTES = 10 << 20  # a boosted server allows more, but one request does not

group = app_commands.Group(name="privacy", description=N_("See, download or erase what the bot keeps of yours"))


def _nothing_kept() -> str:
    return _("I keep none of your messages on this server.")


def _holding_lines(summary: privacy.Summary) -> list[str]:
    if summary.opted_out:
        return [_nothing_kept(), _("You have opted out. `/privacy optin` lets me learn from you again.")]
    count, first, last = summary.holding
    kept = ngettext("I keep {count} message of yours here.", "I keep {count} messages of yours here.", count)
    lines = [kept.format(count=f"{count:,}") if count else _nothing_kept()]
    if first is not None and last is not None:
        lines.append(_("Oldest: {first}. Newest: {last}.").format(first=status.date(first), last=status.date(last)))
    return lines


@group.command(description=N_("See what the bot keeps of yours on this server"))
async def show(interaction: Interaction) -> None:
    await replies.defer(interaction)
    summary = await privacy.summary(replies.server_of(interaction), interaction.user.id)
    stored = _(
        "For each message that I learn, I store its text, its time and the ids of the message, its channel and "
        "its author. Links, mentions, code, spoilers and contact details are taken out first. "
        "The text is used for answers on this server only."
    )
    choices = _(
        "`/privacy download` gives you a copy, `/privacy erase` erases it, "
        "and `/privacy optout` also keeps me from learning from you again."
    )
    first, *rest = _holding_lines(summary)
    lines = [DISCORD.bold(first), *rest, status.retention_line(summary.retention_days), "", stored, "", choices]
    await replies.send(interaction, "\n".join(lines))


@group.command(description=N_("Get a copy of your messages as the bot keeps them"))
async def download(interaction: Interaction) -> None:
    await replies.defer(interaction)
    limit = min(interaction.filesize_limit, MAX_FILE_BYTES)
    parts = await privacy.export(replies.server_of(interaction), interaction.user.id, limit)
    files = [discord.File(io.BytesIO(part), f"my-messages-{number}.json") for number, part in enumerate(parts, 1)]
    text = _("Here are your messages, as I keep them on this server.") if files else _nothing_kept()
    await replies.send(interaction, text, files=files[:1])
    for file in files[1:]:
        await interaction.followup.send(file=file, ephemeral=True)


@group.command(description=N_("Erase your messages so far. New ones are still learned"))
async def erase(interaction: Interaction) -> None:
    await replies.defer(interaction)
    server, member = replies.server_of(interaction), interaction.user.id

    async def apply(click: Interaction) -> str:
        removed = await forgetting.erase(server, Erasure.member(member, replies.time_of(click.id)))
        note = _("Nothing that you have written so far will be learned again. To keep out new messages, opt out.")
        return erasing.receipt(removed, note, erasing.unmatched_imports())

    count = await forgetting.count(server, Erasure.member(member, 0))
    await replies.send(interaction, erasing.question(count), view=Confirmation(_("Erase"), apply))


@group.command(description=N_("Erase your messages at once, and never be learned on this server"))
async def optout(interaction: Interaction) -> None:
    await replies.defer(interaction)
    removed = await forgetting.erase(replies.server_of(interaction), Erasure.opt_out(interaction.user.id))
    note = _("You have opted out: I learn nothing of yours on this server, from new messages, history or imports.")
    await replies.send(interaction, erasing.receipt(removed, note, erasing.unmatched_imports()))


@group.command(description=N_("Let the bot learn from your new messages again"))
async def optin(interaction: Interaction) -> None:
    await replies.defer(interaction)
    if await privacy.opt_in(replies.server_of(interaction), interaction.user.id, replies.time_of(interaction.id)):
        await replies.send(interaction, _("I learn from what you write from now on. Earlier messages stay out."))
    else:
        await replies.send(interaction, _("You had not opted out, so nothing has changed."))


async def setup(bot: Bot) -> None:
    bot.tree.add_command(group)
