"""The /admin group. A feature adds to it with `@admin.command(description=N_(...))`."""

import discord
from discord import app_commands

from bot.discord_app.replies import Interaction
from bot.i18n import N_, _
from bot.problems import Problem

MANAGERS = discord.Permissions(manage_guild=True)


def require_manager(interaction: Interaction) -> None:
    """Discord's own check is a default that a server can override, and it does not cover buttons."""
    if not (interaction.permissions.manage_guild or interaction.permissions.administrator):
        raise Problem(_("This needs the Manage Server permission: ask someone who has it."))


def is_moderator(interaction: Interaction) -> bool:
    """Whether the member may remove others' messages in this channel, or manages the server."""
    held = interaction.permissions
    return held.manage_messages or held.manage_guild or held.administrator


class ManagersOnly(app_commands.Group):
    """A subgroup needs this class too: discord.py checks only a command's nearest group."""

    async def interaction_check(self, interaction: Interaction, /) -> bool:  # type: ignore[override]
        try:
            require_manager(interaction)
        except Problem as problem:  # the tree hands only its own kind of error to the handler
            raise app_commands.CheckFailure from problem
        return True


admin = ManagersOnly(name="admin", description=N_("Manage what the bot learns and says"), default_permissions=MANAGERS)
