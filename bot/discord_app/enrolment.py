"""Starting to learn a channel, for /admin learn and /setup alike."""

from collections.abc import Sequence

import discord

from bot.discord_app import permissions, replies, status
from bot.discord_app.permissions import Learnable
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _
from bot.messages import DAY
from bot.problems import Problem
from bot.render.styles import DISCORD
from bot.service import channels, history, moderation
from bot.service.channels import Standing

# How far back to read, in days.
DEPTHS = {
    "all": (N_("All of the history"), None),
    "year": (N_("The last year"), 365),
    "month": (N_("The last 30 days"), 30),
    "week": (N_("The last 7 days"), 7),
    "none": (N_("No history, only new messages"), 0),
}


def require_listening(interaction: Interaction) -> None:
    if not interaction.client.service.settings.listen:
        remedy = _(
            "I run without the Message Content intent, so I cannot read channels: "
            "ask the operator to set JIEHUA_LISTEN=true, or to load text with `jiehua learn --server {server} FILE`."
        )
        raise Problem(remedy.format(server=interaction.guild_id))


def live_guild(interaction: Interaction) -> discord.Guild:
    return interaction.client.audiences.require(replies.guild_of(interaction).id)


def obstacle(guild: discord.Guild, channel_id: int, role: int | None) -> str | None:
    """Why the channel cannot be enabled for that audience."""
    channel = guild.get_channel(channel_id)
    if channel and permissions.objection(guild, channel_id, role) in (None, permissions.Objection.UNREADABLE):
        missing = permissions.missing_permissions(channel, to_post=True)
        return status.lacking(missing) if missing else None
    return status.explain(guild, channel_id, role)


async def cost_of_audience(interaction: Interaction, role: int | None) -> str | None:
    """A warning, if learned channels would not qualify for that audience."""
    guild = live_guild(interaction)
    overview = await moderation.overview(replies.server_of(interaction))
    lost = [one for one in overview.channels if one.messages and permissions.objection(guild, one.channel.id, role)]
    if not lost:
        return None
    warning = _("That audience cannot read {channels}, so the text learned there would go. Messages: {count}.")
    mentions = " ".join(f"<#{one.channel.id}>" for one in lost[: status.CHANNELS_SHOWN])
    return warning.format(channels=mentions, count=f"{sum(one.messages for one in lost):,}")


async def enrol(interaction: Interaction, channel_ids: Sequence[int], depth: str) -> None:
    """Tell each channel, enable it, and start reading. The caller has found no `obstacle`."""
    bot, guild, server = interaction.client, live_guild(interaction), replies.server_of(interaction)
    days = DEPTHS[depth][1]
    since = 0 if days is None else replies.time_of(interaction.id) - days * DAY
    standing = await bot.audiences.current(guild.id)
    try:
        for channel in map(guild.get_channel, channel_ids):
            if isinstance(channel, Learnable):
                if _needs_notice(standing, channel.id, since):
                    await _post_notice(channel, None if days is None else since)
                await channels.enable(server, channel.id, since)
        await history.report_to(server, interaction.channel_id)
    finally:  # those that were enabled before a failure are learned all the same
        await bot.audiences.refresh(guild.id)
        bot.history.read(guild.id, channel_ids, urgent=True)


def _needs_notice(standing: Standing, channel_id: int, since: int) -> bool:
    known = standing.channels.get(channel_id)
    return known is None or known.stopped or since < known.since


async def _post_notice(channel: Learnable, since: int | None) -> None:
    if since is None:
        scope = _("I now learn from this channel and its public threads, earlier messages included.")
    else:
        scope = _("I now learn from this channel and its public threads, from {date} on.").format(
            date=status.date(since)
        )
    notice = f"{DISCORD.bold(scope)}\n" + _(
        "I store your messages and may reuse their wording in answers on this server. Deleting a message makes me "
        "forget it. `/privacy show` tells you what I keep of yours, and `/privacy optout` erases it and keeps you out."
    )
    try:
        if isinstance(channel, discord.ForumChannel):
            await _post_in_forum(channel, notice)
        else:
            await channel.send(notice)
    except discord.HTTPException as error:
        remedy = _("I could not post my notice in {channel}, so I do not learn there: let me post, then try again.")
        raise Problem(remedy.format(channel=channel.mention)) from error


async def _post_in_forum(forum: discord.ForumChannel, notice: str) -> None:
    """A forum can refuse a new post, as when it requires a tag that only moderators may set."""
    tags = [tag for tag in forum.available_tags if not tag.moderated] if forum.flags.require_tag else []
    try:
        await forum.create_thread(name=_("This forum is being learned"), content=notice, applied_tags=tags[:1])
    except discord.HTTPException:
        if not (posts := [post for post in forum.threads if not (post.locked or post.archived)]):
            raise
        await max(posts, key=lambda post: post.last_message_id or post.id).send(notice)
