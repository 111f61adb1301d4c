"""How much one member can make the bot say in public. Private answers are not counted."""

from enum import Enum
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from discord.ext.commands import CooldownMapping

from bot.discord_app.replies import time_of

if TYPE_CHECKING:
    from bot.discord_app.client import Bot

WINDOW_SECONDS = 60


class Allowance(Enum):
    """So many in a window, for each member of each server."""

    COMMANDS = 8
    MENTIONS = 12  # more, since these answers cannot turn private
    BUTTONS = 20  # an edit adds no message


_spent: "WeakKeyDictionary[Bot, dict[Allowance, CooldownMapping[tuple[int, int]]]]" = WeakKeyDictionary()


def spend(bot: "Bot", allowance: Allowance, guild: int, member: int, occasion: int) -> bool:
    """False if the allowance is used up. `occasion` is the id of the message or interaction, which tells the time."""
    if bot not in _spent:
        _spent[bot] = {one: CooldownMapping.from_cooldown(one.value, WINDOW_SECONDS, tuple) for one in Allowance}
    return not _spent[bot][allowance].update_rate_limit((guild, member), time_of(occasion) / 1000)
