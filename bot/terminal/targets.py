"""Which files an operator's command works on. None of these commands creates one."""

import argparse

from bot.i18n import _
from bot.problems import Problem
from bot.service import Server, Service
from bot.terminal.console import Commands, Handler, add_command


def add_operation(
    commands: Commands, name: str, summary: str, handler: Handler, *, on_all: bool = False
) -> argparse.ArgumentParser:
    parser = add_command(commands, name, summary, handler, server=False)
    which = parser.add_mutually_exclusive_group()
    about = _("a server's id (default: all, and the background)") if on_all else _("a server's id (default: local)")
    which.add_argument("--server", dest="target", metavar="ID", default=None if on_all else "local", help=about)
    which.add_argument("--background", action="store_true", help=_("the background that all servers share"))
    return parser


def named(service: Service, arguments: argparse.Namespace) -> Server | None:
    if arguments.background:
        return service.background.store
    return None if arguments.target is None else service.server(arguments.target)


def all_stored(service: Service) -> list[Server]:
    return [*service.stored_servers(), *filter(Server.exists, [service.background.store])]


def chosen(service: Service, arguments: argparse.Namespace) -> list[Server]:
    server = named(service, arguments)
    if server is None:
        return all_stored(service)
    if not server.exists():
        text = _("There is no file {file}: `jiehua servers` lists those there are, and JIEHUA_DATA names their folder.")
        raise Problem(text.format(file=server.path))
    return [server]
