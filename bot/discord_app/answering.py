"""What every command that shows learned text does before and after its answer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import discord
from discord.app_commands import Choice, locale_str

from bot.discord_app import audience, cooldowns, replies
from bot.discord_app.cooldowns import Allowance
from bot.discord_app.replies import Interaction
from bot.i18n import _
from bot.render.styles import DISCORD

_SPOILER = re.compile(r"\|\|.+\|\|", re.DOTALL)


def choices(names: Mapping[Any, str]) -> list[Choice[str]]:
    """For an option. The names are translated, and their keys are what the command gets."""
    return [Choice(name=locale_str(name), value=value) for value, name in names.items()]


def may_be_public(interaction: Interaction, allowance: Allowance) -> bool:
    """Past the member's allowance an answer turns private, and `send` says why."""
    guild = replies.guild_of(interaction).id
    allowed = cooldowns.spend(interaction.client, allowance, guild, interaction.user.id, interaction.id)
    interaction.extras["cooling_down"] = not allowed
    return allowed


async def begin(interaction: Interaction, typed: str = "", *, private: bool = False) -> None:
    """Call it once the input is checked. An answer repeats what was typed, so a spoiler makes it private."""
    private = private or bool(_SPOILER.search(typed)) or not may_be_public(interaction, Allowance.COMMANDS)
    await audience.begin_answer(interaction, private=private)


def how_to_teach(guild: int, *, listens: bool) -> str:
    if listens:
        return _("Someone with Manage Server can run `/setup` to choose the channels that I learn.")
    text = _("I do not read messages here. My operator can load text with `jiehua learn --server {id} FILE`.")
    return text.format(id=guild)


async def send(
    interaction: Interaction,
    text: str,
    *,
    is_untaught: bool,
    view: discord.ui.View | None = None,
    files: Sequence[discord.File] = (),
) -> None:
    notes = []
    if is_untaught:
        listens = interaction.client.service.settings.listen
        notes.append(how_to_teach(replies.guild_of(interaction).id, listens=listens))
    if interaction.extras.get("cooling_down"):
        notes.append(_("Only you see this, to keep the channel calm. In a minute my answers are public again."))
    await replies.send(interaction, "\n".join([text, *map(DISCORD.note, notes)]), view=view, files=files)
