"""What all terminal commands share: their common options, and printing."""

import argparse
import asyncio
import contextlib
import itertools
import json
import locale
import os
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, Any

from bot.i18n import _
from bot.problems import Problem
from bot.render.styles import printable
from bot.service import Service

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = Any

# Returns the exit status, or None for 0.
Handler = Callable[[Service, argparse.Namespace], Awaitable[int | None]]


def system_locale() -> str:
    names = (os.environ.get(name, "").split(":")[0] for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return next(filter(None, names), None) or locale.normalize(locale.getlocale()[0] or "en")


def add_command(
    commands: Commands, name: str, summary: str, handler: Handler, *, server: bool = True, as_json: bool = True
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(handler=handler)
    if server:
        parser.add_argument("--server", default="local", metavar="ID", help=_("a server's id (default: local)"))
    if as_json:
        parser.add_argument("--json", action="store_true", help=_("print one JSON object"))
    return parser


def _not_utf8() -> Problem:
    return Problem(_("The input is not UTF-8: convert it and try again."))


def as_typed(text: str) -> str:
    """Python keeps the bytes that the locale cannot decode as surrogates, which would pass for unknown words."""
    try:
        return text.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise _not_utf8() from None


@contextlib.contextmanager
def _terminal_kept() -> Iterator[None]:
    """Line editing turns the terminal's echo off, and a thread that is left waiting never turns it on again."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios

    modes = termios.tcgetattr(sys.stdin)
    try:
        yield
    except asyncio.CancelledError:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
        warn("")
        raise


async def read_lines(prompt: str = "") -> AsyncIterator[tuple[int, str]]:
    """Standard input, a numbered line at a time. The event loop runs meanwhile, and Ctrl-C ends the wait."""
    loop = asyncio.get_running_loop()
    if not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict", newline=None)  # type: ignore[union-attr]

    def read(into: "asyncio.Future[str | Exception]") -> None:
        try:
            result: str | Exception = input(prompt)
        except (EOFError, UnicodeDecodeError) as error:
            result = error
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(lambda: None if into.done() else into.set_result(result))

    for number in itertools.count(1):
        with _terminal_kept():
            # Not asyncio.to_thread: the program could not exit until that thread had its line.
            threading.Thread(target=read, args=(pending := loop.create_future(),), daemon=True).start()
            line = await pending
        if isinstance(line, EOFError):
            if prompt:
                show("")
            return
        if isinstance(line, Exception):
            raise _not_utf8()
        yield number, as_typed(line)


def show(text: str) -> None:
    """Print text in which no control character can act on the terminal."""
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def report(arguments: argparse.Namespace, data: dict[str, Any], text: str) -> None:
    """Print a result as JSON or as text, whichever was asked for."""
    if not arguments.json:
        show(text)
        return
    line = json.dumps(data, ensure_ascii=False, allow_nan=False)
    if not line.isprintable() or (sys.stdout.encoding or "").lower() != "utf-8":
        line = json.dumps(data, allow_nan=False)
    print(line, flush=True)
