"""docs/commands.md against the command tree."""

import re

import discord
from discord import app_commands

from bot.discord_app.cooldowns import Allowance
from tests.support import ROOT

GUIDE = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")


async def test_the_guide_lists_every_command_option_and_menu_entry_and_no_other(world):
    tree = world.bot.tree
    commands = {
        command.qualified_name: [option.display_name for option in command.parameters]
        for command in tree.walk_commands()
        if isinstance(command, app_commands.Command)
    }
    rows = re.findall(r"^\| `/([\w ]+)` \|([^|]*)\|", GUIDE, re.MULTILINE)
    assert {name: re.findall(r"`(\w+)`", options) for name, options in rows} == commands
    menus = {menu.name for menu in tree.get_commands(type=discord.AppCommandType.message)}
    assert set(re.findall(r"^\| `([A-Z][\w ]+)` \|", GUIDE, re.MULTILINE)) == menus


def test_the_guide_gives_the_allowances():
    assert sorted(map(int, re.findall(r"\| (\d+) \|", GUIDE))) == sorted(one.value for one in Allowance)
