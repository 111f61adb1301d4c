"""`jiehua run`. What is cheap to check is checked before Discord's library loads."""

import argparse
import logging
import tempfile
import traceback
from typing import Any

from bot.i18n import _
from bot.problems import Problem
from bot.service import Service
from bot.settings import Settings
from bot.store.faults import explained
from bot.terminal.console import Commands, add_command, show


def register(commands: Commands) -> None:
    add_command(commands, "run", _("run the Discord bot"), _run, server=False, as_json=False)


class LogFormatter(logging.Formatter):
    """An exception's message may quote a member, so only its kind and place are shown."""

    def formatException(self, exception: Any) -> str:
        kind, _error, frames = exception
        return "".join(traceback.format_tb(frames)) + getattr(kind, "__name__", "")


def _check(settings: Settings) -> None:
    if not settings.token:
        raise Problem(_("Set DISCORD_TOKEN in .env to the token from the Bot page of Discord's developer portal."))
    if not (settings.token.isascii() and settings.token.isprintable()):
        raise Problem(_("DISCORD_TOKEN holds a character that no token has: paste it again, with nothing around it."))
    for folder in (settings.data, settings.data / "servers"):
        with explained(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()


def _start_logging() -> None:
    """Libraries stay at warnings: below that, discord.py logs events, text and all."""
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("bot").setLevel(logging.INFO)


async def _run(service: Service, _arguments: argparse.Namespace) -> None:
    _check(service.settings)
    _start_logging()
    from bot.discord_app.running import run

    await run(service, show)
