"""`servers`, `check` and `reindex`, and with them the operator's other commands."""

import argparse
from typing import Any

from bot.i18n import _, ngettext
from bot.problems import Problem, StorageProblem
from bot.service import Server, Service, backups, maintenance
from bot.settings import ORDERS
from bot.terminal import backup, export, forget
from bot.terminal.console import Commands, add_command, report
from bot.terminal.interaction import progress_bar
from bot.terminal.targets import add_operation, all_stored, chosen
from lm.text import UNITS


def register(commands: Commands) -> None:
    add_command(commands, "servers", _("list the servers that have a file"), _servers, server=False)
    add_operation(commands, "check", _("check the settings and files, and recount"), _check, on_all=True)
    parser = add_operation(commands, "reindex", _("rebuild tokens and counts from the stored text"), _reindex)
    parser.add_argument("--order", type=int, choices=ORDERS, help=_("a new order (default: as it is)"))
    parser.add_argument("--unit", type=str.lower, choices=UNITS, help=_("a new unit (default: as it is)"))
    for module in (backup, forget, export):
        module.register(commands)


def _described(description: maintenance.Description) -> str:
    text = ngettext(
        "{messages:,} message, order {order}, unit {unit}, {megabytes:,.1f} MB",
        "{messages:,} messages, order {order}, unit {unit}, {megabytes:,.1f} MB",
        description.messages,
    )
    return text.format(**description._asdict(), megabytes=description.bytes / 2**20)


async def _servers(service: Service, arguments: argparse.Namespace) -> None:
    entries: dict[Server, dict[str, Any]] = {}
    lines = []
    servers = all_stored(service)
    width = max((len(server.id) for server in servers), default=0)
    for server in servers:
        try:
            description = await maintenance.describe(server)
            entry, text = description._asdict(), _described(description)
        except StorageProblem as problem:
            entry, text = {"problem": str(problem)}, str(problem)
        entries[server] = {"id": server.id, **entry}
        lines.append(f"{server.id:<{width}}  {text}")
    background = entries.pop(service.background.store, None)
    empty = _("{folder} holds no server yet.").format(folder=service.settings.data)
    report(arguments, {"servers": list(entries.values()), "background": background}, "\n".join(lines) or empty)


async def _check(service: Service, arguments: argparse.Namespace) -> int:
    settings = maintenance.check_settings(service.settings)
    lines, entries = list(settings or [_("The settings are valid.")]), []
    if not service.settings.token:
        lines.append(_("DISCORD_TOKEN is not set, which only `jiehua run` needs."))
    servers = chosen(service, arguments)
    with progress_bar(_("Checking"), None) as bar:
        for server in servers:
            findings = await maintenance.check(server, bar.update)
            entries.append({"id": server.id, "ok": not findings.problems, **findings._asdict()})
            count = findings.messages or 0
            sound = ngettext("Sound, with {count:,} message.", "Sound, with {count:,} messages.", count)
            lines += [f"{server.id}: {line}" for line in findings.problems or [sound.format(count=count)]]
    if not servers:
        lines.append(_("{folder} holds no server yet.").format(folder=service.settings.data))
    leftovers = list(map(str, backups.leftovers(service.settings.data)))
    lines += [_("{file} is left from a restore and holds chat: delete it.").format(file=path) for path in leftovers]
    ok = not settings and all(entry["ok"] for entry in entries)
    report(arguments, {"ok": ok, "settings": settings, "servers": entries, "leftovers": leftovers}, "\n".join(lines))
    return 0 if ok else 1


async def _reindex(service: Service, arguments: argparse.Namespace) -> None:
    (server,) = chosen(service, arguments)
    if arguments.background and arguments.unit == "char":
        raise Problem(_("The background is always cut into words: leave out --unit."))
    with progress_bar(_("Reindexing"), (await maintenance.describe(server)).messages) as bar:
        description = await maintenance.reindex(server, arguments.order, arguments.unit, bar.update)
    report(arguments, {"id": server.id, **description._asdict()}, f"{server.id}: {_described(description)}")
