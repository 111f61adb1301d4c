"""The bot: its intents, its command tree and its features."""

import importlib
import sys
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot.discord_app import replies
from bot.discord_app.admin import admin
from bot.discord_app.audience import Audiences
from bot.discord_app.history import HistoryReader
from bot.discord_app.syncing import CatalogueTranslator, sync_if_changed
from bot.i18n import set_language
from bot.service import Service

# Modules of this package. Importing one adds its /admin commands, and its `async def setup(bot)`, if any, the rest.
FEATURES = [
    "listening",
    "upkeep",
    "admin_channels",
    "admin_forget",
    "admin_rules",
    "setup_panel",
    "privacy",
    "continuing",
    "questions",
    "trending",
    "helping",
    "removing",
    "chiming",
    "admin_imports",
]


class Tree(app_commands.CommandTree["Bot"]):
    async def interaction_check(self, interaction: replies.Interaction) -> bool:
        """Runs in the task of each command and autocomplete, so the language holds for all of it."""
        set_language(interaction.locale.value)
        return interaction.guild_id is not None

    async def on_error(self, interaction: replies.Interaction, error: app_commands.AppCommandError) -> None:
        await replies.report(interaction, error)


class Bot(commands.AutoShardedBot):
    def __init__(self, service: Service) -> None:
        settings = service.settings
        shards: dict[str, Any] = {
            "shard_count": settings.shard_count,
            "shard_ids": list(settings.shard_ids) if settings.shard_ids else None,
        }
        super().__init__(
            commands.when_mentioned,
            help_command=None,
            tree_cls=Tree,
            intents=discord.Intents(guilds=True, guild_messages=True, message_content=settings.listen),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_contexts=app_commands.AppCommandContext(guild=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
            max_messages=None,  # a cache would keep text that was erased
            **shards,
        )
        self.service = service
        self.audiences = Audiences(self)
        self.history = HistoryReader(self)

    async def setup_hook(self) -> None:
        for name in FEATURES:
            feature = importlib.import_module(f"{__package__}.{name}")
            if hasattr(feature, "setup"):
                await feature.setup(self)
        self.tree.add_command(admin)
        await self.tree.set_translator(CatalogueTranslator())
        await sync_if_changed(self.tree, self.service.settings.data / "commands.sha256")

    async def on_message(self, message: discord.Message) -> None:
        """There are no prefix commands. Cogs still hear every message."""

    async def on_error(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if error := sys.exception():
            replies.log_failure(event, error)

    async def close(self) -> None:
        await super().close()
        await self.history.close()
