"""The `jiehua` command."""

import argparse
import asyncio
import contextlib
import gc
import os
import sys

from bot.i18n import _, set_language
from bot.problems import Problem, StorageProblem
from bot.service import Service
from bot.settings import Settings
from bot.terminal import answers, chat, evaluate, learn, operate, run, trends
from bot.terminal.console import system_locale, warn
from bot.terminal.parser_words import translate_argparse


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="jiehua", description=_("Learn how a chat talks, then continue, compare and score sentences.")
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in (run, chat, learn, answers, trends, evaluate, operate):
        module.register(commands)
    return parser


async def _undo_killed_imports(service: Service, arguments: argparse.Namespace) -> None:
    """So that no command sees half of a file."""
    from bot.service.importing import undo_abandoned

    named = [service.server(arguments.server)] if getattr(arguments, "server", None) else []
    for server in [*named, service.background.store]:
        with contextlib.suppress(StorageProblem):  # the command reports what is wrong with a file that it needs
            await undo_abandoned(server)


async def _run(arguments: argparse.Namespace) -> int:
    async with Service(Settings.load()) as service:
        await _undo_killed_imports(service, arguments)
        return await arguments.handler(service, arguments) or 0


def main(argv: list[str] | None = None) -> int:
    set_language(system_locale())
    translate_argparse()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = build_parser().parse_args(argv)
    gc.set_threshold(50_000)  # imports and loading make many objects and few cycles
    try:
        return asyncio.run(_run(arguments))
    except Problem as problem:
        warn(str(problem))
        return 1
    except KeyboardInterrupt:
        warn(_("Stopped."))
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return 141
