"""What an admin is told about the learned channels, and the progress of reading them."""

import time
from collections.abc import Awaitable, Callable

import discord

from bot.discord_app import permissions, replies
from bot.discord_app.permissions import Objection
from bot.discord_app.replies import Interaction
from bot.i18n import _, ngettext
from bot.render.styles import DISCORD
from bot.service import moderation
from bot.service.moderation import ChannelOverview, Overview

PROGRESS_SECONDS = 2.0
FOLLOW_SECONDS = 14 * 60  # a reply can be edited for 15 minutes
CHANNELS_SHOWN = 15


def date(milliseconds: int) -> str:
    """Discord shows it in the reader's own language and time zone."""
    return f"<t:{milliseconds // 1000}:D>"


def lacking(names: list[str]) -> str:
    return _("I lack these permissions there: {names}. Give them to me in the channel's settings.").format(
        names=", ".join(names)
    )


def explain(guild: discord.Guild, channel_id: int, role_id: int | None) -> str | None:
    """Why a channel does not qualify for that audience, with the remedy. None if it does."""
    objection = permissions.objection(guild, channel_id, role_id)
    channel, role = guild.get_channel(channel_id), permissions.audience_role(guild, role_id)
    if objection is None:
        return None
    if objection is Objection.GONE or channel is None:
        return _("It has been deleted.")
    if objection is Objection.AGE_RESTRICTED:
        return _("It is age-restricted, and I never learn from such channels.")
    if role is None:
        return _("The audience role has been deleted: choose another with `/admin audience`.")
    if objection is Objection.UNREADABLE:
        return lacking(permissions.missing_permissions(channel))
    if permissions.is_open_to(channel, role):
        remedy = _("It is closed to {names}, who can still use me: remove that denial in the channel's permissions.")
        return remedy.format(names=" ".join(permissions.shut_out(channel, role)[:5]))
    return _(
        "Not everyone who can use me can read it: they need View Channel and Read Message History "
        "(and Connect, for voice). If one role opens all your channels, name it with `/admin audience`."
    )


def _channel_line(guild: discord.Guild, overview: ChannelOverview, role: int | None) -> str:
    channel, count = overview.channel, overview.messages
    if channel.suspended:
        line = _("{channel} is suspended, and its text is out of my answers. {reason}")
        return line.format(channel=f"<#{channel.id}>", reason=explain(guild, channel.id, role) or "")
    if channel.stopped:
        line = ngettext(
            "{channel}: stopped, {count} message kept.", "{channel}: stopped, {count} messages kept.", count
        )
    else:
        line = ngettext("{channel}: {count} message learned.", "{channel}: {count} messages learned.", count)
    parts = [line.format(channel=f"<#{channel.id}>", count=f"{count:,}")]
    if overview.forgotten_until:
        parts.append(_("Its history up to {date} was forgotten for good.").format(date=date(overview.forgotten_until)))
    threads = sum(stream.channel != channel.id for stream in overview.unread)
    for stream in overview.unread:
        if stream.channel == channel.id and stream.cursor:
            parts.append(_("Read up to {date}.").format(date=date(replies.time_of(stream.cursor))))
    if threads:
        parts.append(ngettext("{count} thread to go.", "{count} threads to go.", threads).format(count=f"{threads:,}"))
    return " ".join(parts)


def _reading_line(interaction: Interaction, overview: Overview) -> str:
    reader, guild_id = interaction.client.history, replies.guild_of(interaction).id
    if not interaction.client.service.settings.listen:
        return _("The operator has set JIEHUA_LISTEN=false, so I read no messages.")
    if overview.paused:
        return _("Learning is paused until someone runs `/admin resume`.")
    if not overview.channels:
        return _("I am not learning from any channel: choose some with `/setup`.")
    if reader.is_reading(guild_id):
        return _("Reading the history… You can already use my commands.")
    if reader.is_behind(guild_id) or any(channel.unread for channel in overview.channels):
        return _("Reading the history was interrupted. I try again every minute, from where I was.")
    return _("Done: the history has been read.")


async def channel_report(interaction: Interaction, *, with_options: bool = False) -> str:
    guild = interaction.client.audiences.require(replies.guild_of(interaction).id)
    await interaction.client.audiences.current(guild.id)
    overview = await moderation.overview(replies.server_of(interaction))
    lines = [DISCORD.bold(_reading_line(interaction, overview)), *(_option_lines(overview) if with_options else ())]
    ordered = sorted(overview.channels, key=lambda one: (not one.channel.suspended, not one.unread))
    lines += [f"- {_channel_line(guild, one, overview.options.audience_role)}" for one in ordered[:CHANNELS_SHOWN]]
    if rest := ordered[CHANNELS_SHOWN:]:
        lines.append(_("Also: {channels}").format(channels=" ".join(f"<#{one.channel.id}>" for one in rest)))
    return "\n".join(lines)


def audience_line(role: int | None) -> str:
    if role is None:
        return _("Audience: everyone on this server.")
    return _("Audience: members with {role}.").format(role=f"<@&{role}>")


def retention_line(days: int | None) -> str:
    if not days:
        return _("Messages are kept until they are deleted or erased.")
    return ngettext("Messages are kept for {days} day.", "Messages are kept for {days} days.", days).format(days=days)


def filter_line(enabled: bool) -> str:
    if enabled:
        return _("The built-in list of slurs and sexual terms is on.")
    return _("The built-in list of slurs and sexual terms is off.")


def _option_lines(overview: Overview) -> list[str]:
    options = overview.options
    lines = [
        audience_line(options.audience_role),
        retention_line(options.retention_days),
        filter_line(options.builtin_filter),
    ]
    if count := overview.other_messages:
        imported = ngettext(
            "{count} imported message is shown to the whole audience, wherever it came from.",
            "{count} imported messages are shown to the whole audience, wherever they came from.",
            count,
        )
        lines.append(imported.format(count=f"{count:,}"))
    return lines


async def follow_reading(interaction: Interaction, show: Callable[[], Awaitable[None]]) -> None:
    """Call `show` now, every few seconds while the history is being read, and at the end."""
    bot, guild_id = interaction.client, replies.guild_of(interaction).id
    deadline = time.monotonic() + FOLLOW_SECONDS
    with bot.history.watched(guild_id):
        while not bot.is_closed():
            was_reading = bot.history.is_reading(guild_id)
            await show()
            if not was_reading or time.monotonic() > deadline:
                return
            await bot.history.wait(guild_id, PROGRESS_SECONDS)
