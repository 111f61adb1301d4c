"""Who may be shown learned text, and where. Every answer passes through here first."""

import asyncio
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

import discord

from bot.discord_app import permissions, replies
from bot.discord_app.replies import Interaction
from bot.i18n import _
from bot.problems import Problem
from bot.service import channels
from bot.service.channels import Standing
from bot.store.rules import Channel

if TYPE_CHECKING:
    from bot.discord_app.client import Bot

PATIENCE_SECONDS = 1.0  # of the 3 s that Discord gives an interaction


class Reach(Enum):
    NOBODY = auto()  # the member is outside the audience
    PRIVATE = auto()  # the member may see it, but outsiders can read the channel
    PUBLIC = auto()


class Audiences:
    """Keeps each server's audience and channels in memory, so that a check seldom waits for the server's lock."""

    def __init__(self, bot: "Bot") -> None:
        self._bot = bot
        self._standings: dict[int, Standing] = {}

    def available(self, guild_id: int) -> discord.Guild | None:
        """None in an outage, when what is cached about the server proves nothing."""
        guild = self._bot.get_guild(guild_id)
        return guild if guild and not guild.unavailable and guild.me else None

    def require(self, guild_id: int) -> discord.Guild:
        if guild := self.available(guild_id):
            return guild
        raise Problem(_("Discord has not told me about this server yet: try again in a moment."))

    def _judge(self, guild_id: int, role: int | None, channel: Channel) -> str | None:
        guild = self.available(guild_id)
        return permissions.objection(guild, channel.id, role) if guild else channel.suspended

    def may_learn(self, guild_id: int, channel_id: int) -> bool:
        """A quick first sieve for events. The store has the last word."""
        standing = self._standings.get(guild_id)
        return standing is None or channel_id in standing.channels

    async def current(self, guild_id: int) -> Standing:
        """Returns once the text of every channel that stopped qualifying has left the answers."""
        standing = self._standings.get(guild_id)
        if standing is None or standing.misjudged(partial(self._judge, guild_id)):
            return await self.refresh(guild_id)
        return standing

    async def refresh(self, guild_id: int) -> Standing:
        """Call it after changing a server's channels."""
        server = self._bot.service.server(guild_id)
        return self._keep(guild_id, *await channels.review(server, partial(self._judge, guild_id)))

    async def choose(self, guild_id: int, role: int | None) -> Standing:
        server = self._bot.service.server(guild_id)
        return self._keep(guild_id, *await channels.set_audience(server, role, partial(self._judge, guild_id)))

    def _keep(self, guild_id: int, standing: Standing, restored: list[int]) -> Standing:
        self._standings[guild_id] = standing
        if restored:
            self._bot.history.read(guild_id, restored)
        return standing

    async def reach(self, guild_id: int, channel_id: int, member: discord.Member | discord.User) -> Reach:
        """How far an answer to this member in this channel or thread may go."""
        self.require(guild_id)  # channels are not judged in an outage
        standing = await self.current(guild_id)
        guild = self.require(guild_id)
        if standing.audience_role is None:
            return Reach.PUBLIC
        if not isinstance(member, discord.Member):
            return Reach.NOBODY
        if member.id != guild.owner_id and not any(_is_inside(role, standing) for role in member.roles):
            return Reach.NOBODY
        place = guild.get_channel_or_thread(channel_id)
        place = place.parent if isinstance(place, discord.Thread) else place
        if place is None or permissions.admits_single_members(place):
            return Reach.PRIVATE
        is_closed = all(_is_inside(role, standing) for role in permissions.viewing_roles(place))
        return Reach.PUBLIC if is_closed else Reach.PRIVATE


def _is_inside(role: discord.Role, standing: Standing) -> bool:
    """Besides the audience itself, a role such as the moderators' that opens every learned channel anyway."""
    if role.id == standing.audience_role or role.permissions.administrator:
        return True
    learned = [role.guild.get_channel(id) for id in standing.with_text()]
    return (
        bool(learned)
        and not role.is_default()
        and all(channel and permissions.all_can_read(channel, role) for channel in learned)
    )


async def reach_of(interaction: Interaction) -> Reach:
    """It can wait for the server's lock: defer first, or set a time limit as autocomplete must."""
    guild_id = replies.guild_of(interaction).id
    return await interaction.client.audiences.reach(guild_id, interaction.channel_id or 0, interaction.user)


async def begin_answer(interaction: Interaction, *, private: bool = False) -> bool:
    """Defer a reply that will show learned text, in public where that is allowed. Returns whether it is public."""
    check = asyncio.create_task(reach_of(interaction))
    await asyncio.wait([check], timeout=PATIENCE_SECONDS)
    if not check.done():
        private = True
        await replies.defer(interaction)
    reach = await check
    if reach is Reach.NOBODY:
        raise Problem(_("I answer only members who can read the channels I learn from: ask a moderator for the role."))
    private = private or reach is Reach.PRIVATE
    await replies.defer(interaction, private=private)
    return not private
