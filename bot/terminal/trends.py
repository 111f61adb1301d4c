"""`trend` and `top`."""

import argparse
import asyncio
import dataclasses
from pathlib import Path
from typing import Any

from bot.i18n import _
from bot.problems import Problem
from bot.render import trends as render
from bot.render.styles import TERMINAL
from bot.service import Server, Service, trends
from bot.terminal.answers import add_question
from bot.terminal.console import Commands, add_command, report


def register(commands: Commands) -> None:
    parser = add_question(commands, "trend", _('show how often phrases were used over time: "A | B"'), _trend)
    parser.add_argument("--output", type=Path, metavar="FILE.png", help=_("save the chart"))
    parser = add_command(commands, "top", _("list the catchphrases"), _top)
    parser.add_argument("--period", choices=trends.PERIODS, default="all", help=_("how far back to look"))


async def _trend(server: Server, text: str, arguments: argparse.Namespace) -> tuple[dict[str, Any], str]:
    path: Path | None = arguments.output
    if path and path.suffix.lower() != ".png":
        raise Problem(_("The chart is a PNG: give --output a name that ends in .png."))
    if path and arguments.text == ["-"]:
        raise Problem(_("A file holds one chart: with --output, give the phrases in place of the dash."))
    answer = await trends.trend(server, text)
    data, shown = dataclasses.asdict(answer), render.trend(answer, TERMINAL)
    if not path:
        return data, shown
    if not (picture := await render.picture(answer)):
        raise Problem(_("No dated message holds that text, so no chart was saved: leave out --output for counts."))
    try:
        await asyncio.to_thread(path.write_bytes, picture.png)
    except OSError as error:
        problem = _("Cannot write {path} ({reason}): choose another place.")
        raise Problem(problem.format(path=path, reason=error.strerror)) from error
    saved = _("Saved the chart as {path}.").format(path=path)
    return {**data, "output": str(path), "alt_text": picture.alt_text}, f"{shown}\n{saved}"


async def _top(service: Service, arguments: argparse.Namespace) -> None:
    answer = await trends.top(service.server(arguments.server), arguments.period)
    report(arguments, dataclasses.asdict(answer), render.top(answer, TERMINAL))
