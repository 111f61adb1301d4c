"""Who can read a channel, worked out from roles and overwrites. The bot has no list of members."""

from enum import StrEnum

import discord
from discord.abc import GuildChannel

from bot.i18n import _
from bot.service.channels import DELETED

Learnable = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel


class Objection(StrEnum):
    """Why a channel is not learned. The values are stored."""

    GONE = DELETED
    AGE_RESTRICTED = "age-restricted"
    NO_AUDIENCE = "no-audience"
    PRIVATE = "private"
    UNREADABLE = "unreadable"


def audience_role(guild: discord.Guild, role_id: int | None) -> discord.Role | None:
    """None if the role was deleted."""
    return guild.get_role(role_id or guild.id)


def objection(guild: discord.Guild, channel_id: int, role_id: int | None) -> Objection | None:
    channel, role = guild.get_channel(channel_id), audience_role(guild, role_id)
    if not isinstance(channel, Learnable):
        return Objection.GONE
    if channel.is_nsfw():
        return Objection.AGE_RESTRICTED
    if role is None:
        return Objection.NO_AUDIENCE
    if not all_can_read(channel, role):
        return Objection.PRIVATE
    return Objection.UNREADABLE if missing_permissions(channel) else None


def _reading(channel: GuildChannel) -> list[str]:
    """The permissions that scrolling up takes."""
    is_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return ["view_channel", "read_message_history", *["connect"] * is_voice]


def missing_permissions(channel: GuildChannel, *, to_post: bool = False) -> list[str]:
    """What the bot lacks, by the names in Discord's settings."""
    names = {
        "view_channel": _("View Channel"),
        "read_message_history": _("Read Message History"),
        "connect": _("Connect"),
        "send_messages": _("Send Messages"),
    }
    held = channel.permissions_for(channel.guild.me)
    return [names[name] for name in _reading(channel) + ["send_messages"] * to_post if not getattr(held, name)]


def _role_has(channel: GuildChannel, role: discord.Role, permission: str) -> bool:
    """For a member with this role and no other."""
    everyone = channel.guild.default_role
    granted = role.permissions | everyone.permissions
    if granted.administrator:
        return True
    for holder in (role, everyone):
        if (allowed := getattr(channel.overwrites_for(holder), permission)) is not None:
            return bool(allowed)
    return bool(getattr(granted, permission))


def _may_be_person(role: discord.Role) -> bool:
    """Whether the role can decide what a person reads. Administrators read everything."""
    return not (role.is_bot_managed() or role.permissions.administrator)


def _member_overwrites(channel: GuildChannel) -> dict[str, discord.PermissionOverwrite]:
    """By mention."""
    exempt = (channel.guild.me.id, channel.guild.owner_id)
    return {
        f"<@{target.id}>": overwrite
        for target, overwrite in channel.overwrites.items()
        if not (isinstance(target, discord.Role) or getattr(target, "type", None) is discord.Role)
        and target.id not in exempt
    }


def shut_out(channel: GuildChannel, role: discord.Role) -> list[str]:
    """Mentions of the members and roles whose overwrites keep some holders of that role from reading."""
    members = _member_overwrites(channel)
    roles = {
        target.mention: overwrite
        for target, overwrite in channel.overwrites.items()
        if isinstance(target, discord.Role) and _may_be_person(target) and not target.is_default()
    }
    denied: set[str] = set()
    for permission in _reading(channel):
        # One role's allowance beats another's denial. An allowance for @everyone does not.
        outranks_roles = not role.is_default() and getattr(channel.overwrites_for(role), permission)
        overwrites = members if outranks_roles else members | roles
        denied |= {mention for mention, overwrite in overwrites.items() if getattr(overwrite, permission) is False}
    return sorted(denied)


def is_open_to(channel: GuildChannel, role: discord.Role) -> bool:
    """For a member with this role and no other."""
    return all(_role_has(channel, role, permission) for permission in _reading(channel))


def all_can_read(channel: GuildChannel, role: discord.Role) -> bool:
    """Whether everyone with the role can read the channel's history, whatever other roles they hold."""
    return role.permissions.administrator or (is_open_to(channel, role) and not shut_out(channel, role))


def viewing_roles(channel: GuildChannel) -> list[discord.Role]:
    """The roles that are enough to see the channel, @everyone included."""
    return [role for role in channel.guild.roles if _may_be_person(role) and _role_has(channel, role, "view_channel")]


def admits_single_members(channel: GuildChannel) -> bool:
    return any(overwrite.view_channel for overwrite in _member_overwrites(channel).values())
