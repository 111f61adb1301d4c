"""/setup: one private panel, from choosing channels to watching their history being read."""

from functools import partial

import discord
from discord import app_commands

from bot.discord_app import enrolment, replies, status, views
from bot.discord_app.admin import MANAGERS, require_manager
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _

_Kind = discord.ChannelType
_LEARNABLE = [_Kind.text, _Kind.news, _Kind.forum, _Kind.media, _Kind.voice, _Kind.stage_voice]


class Panel(views.View):
    """Nothing changes before the button is pressed."""

    def __init__(self, role: int | None) -> None:
        super().__init__(check=require_manager)
        self._chosen: list[int] = []
        self._depth = "all"
        self._role = role
        self._role_changed = False
        self.choose_channels.placeholder = _("Channels to learn from")
        self.choose_role.placeholder = _("Audience role, if one role opens all your channels")
        self.start.label = _("Start learning")

    async def show(self, interaction: Interaction) -> None:
        guild = enrolment.live_guild(interaction)
        lines = [f"**{_('Set-up')}**", status.audience_line(self._role)]
        if self._role_changed and (cost := await enrolment.cost_of_audience(interaction, self._role)):
            lines.append(f"⚠️ {cost}")
        by_obstacle: dict[str | None, list[str]] = {}
        for id in self._chosen:
            by_obstacle.setdefault(enrolment.obstacle(guild, id, self._role), []).append(f"<#{id}>")
        ready = _("Ready. I post a notice there when you start.")
        lines += [f"{'❌' if why else '✅'} {' '.join(names)} {why or ready}" for why, names in by_obstacle.items()]
        if (await interaction.client.audiences.current(guild.id)).channels:
            lines.append(await status.channel_report(interaction))
        elif not self._chosen:
            lines.append(_("Choose the channels that I should learn from, and how far back to read."))

        # An edit resets each menu to its defaults, so those must follow the choices.
        self.choose_channels.default_values = [discord.Object(id) for id in self._chosen]
        self.choose_role.default_values = [discord.Object(self._role)] if self._role else []
        self.choose_depth.options = [
            discord.SelectOption(label=_(label), value=name, default=name == self._depth)
            for name, (label, _days) in enrolment.DEPTHS.items()
        ]
        self.start.disabled = not (self._chosen or self._role_changed)
        await replies.send(interaction, "\n".join(lines), view=self)

    @discord.ui.select(
        cls=discord.ui.ChannelSelect, custom_id="setup:channels", channel_types=_LEARNABLE, min_values=0, max_values=25
    )
    async def choose_channels(self, interaction: Interaction, menu: discord.ui.ChannelSelect["Panel"]) -> None:
        self._chosen = [channel.id for channel in menu.values]
        await interaction.response.defer()
        await self.show(interaction)

    @discord.ui.select(cls=discord.ui.Select["Panel"], custom_id="setup:depth")
    async def choose_depth(self, interaction: Interaction, menu: discord.ui.Select["Panel"]) -> None:
        self._depth = menu.values[0]
        await interaction.response.defer()
        await self.show(interaction)

    @discord.ui.select(cls=discord.ui.RoleSelect, custom_id="setup:audience", min_values=0)
    async def choose_role(self, interaction: Interaction, menu: discord.ui.RoleSelect["Panel"]) -> None:
        self._role = next((role.id for role in menu.values if not role.is_default()), None)
        self._role_changed = True
        await interaction.response.defer()
        await self.show(interaction)

    @discord.ui.button(style=discord.ButtonStyle.primary, custom_id="setup:start")
    async def start(self, interaction: Interaction, button: discord.ui.Button["Panel"]) -> None:
        chosen, self._chosen = self._chosen, []  # a second click finds nothing to announce again
        await interaction.response.defer()
        guild, audiences = enrolment.live_guild(interaction), interaction.client.audiences
        if self._role_changed:
            await audiences.choose(guild.id, self._role)
            self._role_changed = False
        self._role = (await audiences.current(guild.id)).audience_role
        self._chosen = [id for id in chosen if enrolment.obstacle(guild, id, self._role)]
        if ready := [id for id in chosen if id not in self._chosen]:
            await enrolment.enrol(interaction, ready, self._depth)
        await status.follow_reading(interaction, partial(self.show, interaction))


@app_commands.command(name="setup", description=N_("Choose the channels to learn from, and watch the progress"))
@app_commands.default_permissions(MANAGERS)
async def open_panel(interaction: Interaction) -> None:
    require_manager(interaction)
    enrolment.require_listening(interaction)
    await replies.defer(interaction)
    standing = await interaction.client.audiences.current(replies.guild_of(interaction).id)
    await status.follow_reading(interaction, partial(Panel(standing.audience_role).show, interaction))


async def setup(bot: Bot) -> None:
    bot.tree.add_command(open_panel)
