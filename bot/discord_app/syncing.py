"""Telling Discord about the commands, in every language, when they have changed."""

import asyncio
import hashlib
import json
from pathlib import Path
from typing import Any

import discord
from discord import app_commands

from bot.i18n import catalogue, language_of
from bot.store.faults import explained

_Location = app_commands.TranslationContextLocation
_TYPED_NAMES = (_Location.command_name, _Location.group_name, _Location.parameter_name)


class CatalogueTranslator(app_commands.Translator):
    """Names that people type stay the same in every language, so that one manual fits all."""

    async def translate(
        self, string: app_commands.locale_str, locale: discord.Locale, context: app_commands.TranslationContextTypes
    ) -> str | None:
        if context.location in _TYPED_NAMES and not isinstance(context.data, app_commands.ContextMenu):
            return None
        return catalogue(language_of(locale.value)).get(string.message)


async def sync_if_changed(tree: app_commands.CommandTree[Any], record: Path) -> None:
    """`record` holds a digest of the last sync. Discord's own list shows whether another program replaced it."""
    commands = tree.get_commands()
    payload = [await command.get_translated_payload(tree, CatalogueTranslator()) for command in commands]
    digest = hashlib.sha256(json.dumps([tree.client.application_id, payload], sort_keys=True).encode()).digest()
    if digest == await asyncio.to_thread(_read, record):
        known = {command.name for command in await tree.fetch_commands()}
        if known == {command.name for command in commands}:
            return
    await tree.sync()
    await asyncio.to_thread(_write, record, digest)


def _read(record: Path) -> bytes:
    with explained(record):
        return record.read_bytes() if record.exists() else b""


def _write(record: Path, digest: bytes) -> None:
    with explained(record):
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record.write_bytes(digest)
