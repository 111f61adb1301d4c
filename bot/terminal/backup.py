"""`backup` and `restore`."""

import argparse
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from bot.i18n import _, ngettext
from bot.problems import Problem
from bot.service import Server, Service, backups
from bot.terminal.console import Commands, report, warn
from bot.terminal.interaction import add_yes, confirm
from bot.terminal.targets import add_operation, chosen, named

# Does one server's part, and gives the result as JSON data and as text.
Step = Callable[[Server, Path], Awaitable[tuple[dict[str, Any], str]]]


def register(commands: Commands) -> None:
    parser = add_operation(commands, "backup", _("copy the data, also while the bot runs"), _backup, on_all=True)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=_("a new folder for the copies"))
    parser = add_operation(commands, "restore", _("put a backup back"), _restore, on_all=True)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=_("a folder that `jiehua backup` wrote"))
    add_yes(parser)


async def _each(servers: list[Server], step: Step, arguments: argparse.Namespace) -> int:
    """One server's fault stops no other."""
    entries, lines, failed = [], [], []
    for server in servers:
        try:
            entry, text = await step(server, arguments.folder)
            entries.append({"id": server.id, **entry})
            lines.append(f"{server.id}: {text}")
        except Problem as problem:
            failed.append({"id": server.id, "problem": str(problem)})
            warn(f"{server.id}: {problem}")
    if lines or arguments.json:
        report(arguments, {"servers": entries, "failed": failed}, "\n".join(lines))
    return 1 if failed else 0


async def _backup(service: Service, arguments: argparse.Namespace) -> int:
    servers = chosen(service, arguments)
    if not servers:
        text = _("{folder} holds nothing to back up: set JIEHUA_DATA to the bot's data folder.")
        raise Problem(text.format(folder=service.settings.data))
    if _held_in(arguments.folder, servers):
        raise Problem(_("{folder} already holds such files: name a new folder.").format(folder=arguments.folder))
    return await _each(servers, _back_up_one, arguments)


def _held_in(folder: Path, servers: list[Server]) -> list[Server]:
    return [server for server in servers if os.path.exists(backups.place_in(folder, server))]  # noqa: PTH110


async def _back_up_one(server: Server, folder: Path) -> tuple[dict[str, Any], str]:
    path = await backups.back_up(server, folder)
    return {"file": str(path)}, str(path)


async def _restore(service: Service, arguments: argparse.Namespace) -> int:
    folder, server = arguments.folder, named(service, arguments)
    if folder.resolve() == service.settings.data.resolve():
        raise Problem(_("{folder} is the data folder itself: name a backup.").format(folder=folder))
    servers = _held_in(folder, [server] if server else [*service.stored_servers(folder), service.background.store])
    if not servers:
        text = _("{folder} holds no such backup: name the folder that `jiehua backup` wrote.")
        raise Problem(text.format(folder=folder))
    if replaced := [server.id for server in servers if server.exists()]:
        text = _("This drops what was learned and set since the backup, on: {servers}.")
        await confirm(arguments, text.format(servers=", ".join(replaced)))
    return await _each(servers, _restore_one, arguments)


async def _restore_one(server: Server, folder: Path) -> tuple[dict[str, Any], str]:
    restored = await backups.restore(server, folder)
    parts = [ngettext("Restored {messages:,} message.", "Restored {messages:,} messages.", restored.messages)]
    if restored.still_erased:
        parts.append(_("Left out, as deleted or erased since: {still_erased:,}."))
        parts.append(_("To undo an erasure made by mistake, move the server's file away and restore again."))
    if restored.set_aside:
        parts.append(_("The damaged file is now {set_aside}, so erasures since the backup must be repeated."))
    return restored._asdict(), " ".join(parts).format(**restored._asdict())
