"""/admin learn, stop, status, resync and audience."""

import discord
from discord import app_commands

from bot.discord_app import enrolment, erasing, replies, status
from bot.discord_app.admin import admin, require_manager
from bot.discord_app.permissions import Learnable
from bot.discord_app.replies import Interaction
from bot.discord_app.views import Confirmation
from bot.i18n import N_, _, ngettext
from bot.problems import Problem
from bot.service import channels, forgetting, history
from bot.service.forgetting import Erasure


async def _follow_reading(interaction: Interaction) -> None:
    async def show() -> None:
        await replies.send(interaction, await status.channel_report(interaction))

    await status.follow_reading(interaction, show)


@admin.command(description=N_("Learn from a channel and its public threads"))
@app_commands.rename(depth="history")
@app_commands.describe(
    channel=N_("A channel that everyone who uses the bot can read"), depth=N_("How far back to read (default: all)")
)
@app_commands.choices(
    depth=[app_commands.Choice(name=label, value=name) for name, (label, _days) in enrolment.DEPTHS.items()]
)
async def learn(interaction: Interaction, channel: Learnable, depth: str = "all") -> None:
    enrolment.require_listening(interaction)
    await replies.defer(interaction)
    guild = enrolment.live_guild(interaction)
    standing = await interaction.client.audiences.current(guild.id)
    if reason := enrolment.obstacle(guild, channel.id, standing.audience_role):
        raise Problem(_("I cannot learn from {channel}. {reason}").format(channel=channel.mention, reason=reason))
    await enrolment.enrol(interaction, [channel.id], depth)
    await _follow_reading(interaction)


@admin.command(description=N_("Stop learning from a channel, and offer to forget it"))
@app_commands.describe(channel=N_("A channel that the bot learns from"))
async def stop(interaction: Interaction, channel: Learnable) -> None:
    await replies.defer(interaction)
    guild_id, server = replies.guild_of(interaction).id, replies.server_of(interaction)
    audiences = interaction.client.audiences
    if channel.id not in (await audiences.current(guild_id)).channels:
        remedy = _("I am not learning from {channel}: `/admin status` lists the channels that I learn from.")
        raise Problem(remedy.format(channel=channel.mention))
    await channels.stop(server, channel.id)
    await audiences.refresh(guild_id)
    stopped = _("I have stopped learning from {channel}.").format(channel=channel.mention)

    async def forget(click: Interaction) -> str:
        removed = await channels.forget_stopped(server, channel.id)
        await audiences.refresh(guild_id)
        return erasing.receipt(removed, _("`/admin learn` would read the channel's history again."))

    count = await forgetting.count(server, Erasure.channel(channel.id, 0))
    if not count:
        await forget(interaction)
        await replies.send(interaction, stopped)
        return
    question = ngettext(
        "Shall I also forget the {count} message that I learned there?",
        "Shall I also forget the {count} messages that I learned there?",
        count,
    ).format(count=f"{count:,}")
    await replies.send(
        interaction, f"{stopped} {question}", view=Confirmation(_("Forget"), forget, check=require_manager)
    )


@admin.command(name="status", description=N_("Show the learned channels, any that are suspended, and the settings"))
async def show_status(interaction: Interaction) -> None:
    await replies.defer(interaction)
    await replies.send(interaction, await status.channel_report(interaction, with_options=True))


@admin.command(description=N_("Check the whole history for missed messages, edits and deletes"))
async def resync(interaction: Interaction) -> None:
    enrolment.require_listening(interaction)
    await replies.defer(interaction)
    guild, server = enrolment.live_guild(interaction), replies.server_of(interaction)
    if homes := (await interaction.client.audiences.current(guild.id)).with_text():
        await history.start_over(server)
        await history.report_to(server, interaction.channel_id)
        interaction.client.history.read(guild.id, homes, urgent=True)
    await _follow_reading(interaction)


@admin.command(description=N_("Name the role that opens this server's channels. Only its members get answers"))
@app_commands.describe(role=N_("The member role, or @everyone"))
async def audience(interaction: Interaction, role: discord.Role) -> None:
    await replies.defer(interaction)
    chosen = None if role.is_default() else role.id

    async def apply(click: Interaction) -> str:
        await click.client.audiences.choose(role.guild.id, chosen)
        return await status.channel_report(click, with_options=True)

    if cost := await enrolment.cost_of_audience(interaction, chosen):
        await replies.send(interaction, cost, view=Confirmation(_("Change the audience"), apply, check=require_manager))
    else:
        await replies.send(interaction, await apply(interaction))
