"""`continue`, `next`, `compare`, `prob` and `stats`."""

import argparse
import dataclasses
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from bot.i18n import _
from bot.language.options import LENGTHS, METHODS, WILDNESSES
from bot.problems import Problem
from bot.render import answers as render
from bot.render.probability import probability as render_probability
from bot.render.styles import TERMINAL
from bot.service import Server, Service, answers
from bot.terminal.console import Commands, add_command, as_typed, read_lines, report, warn

# Answers one text, as JSON data and as text.
Question = Callable[[Server, str, argparse.Namespace], Awaitable[tuple[dict[str, Any], str]]]

_UNLIKE_AN_OPTION = re.compile(r"-(?!-?[a-zA-Z][-a-zA-Z]*(=|$))")  # -5度, -_-


def register(commands: Commands) -> None:
    parser = add_question(commands, "continue", _("continue a text"), _continue)
    parser.add_argument("--seed", type=int, metavar="N", help=_("the same number gives the same answer"))
    parser.add_argument("--length", choices=LENGTHS, default="medium", help=_("how much to add"))
    parser.add_argument(
        "--wildness", choices=WILDNESSES, default="normal", help=_("how far to stray from what is usual")
    )
    add_question(commands, "next", _("list the likeliest next words"), _next)
    add_question(commands, "compare", _('tell which is more common: "A | B"'), _compare)
    parser = add_question(commands, "prob", _("tell how probable a text is"), _prob)
    parser.add_argument("--method", choices=METHODS, default="smoothed", help=_("the model to use"))
    add_command(commands, "stats", _("show the size of the model"), _stats)


def add_question(commands: Commands, name: str, summary: str, question: Question) -> argparse.ArgumentParser:
    parser = add_command(commands, name, summary, partial(_ask, question))
    parser.add_argument("text", nargs="+", metavar="TEXT", help=_("the text, or - to read one text a line"))
    parser._negative_number_matcher = _UNLIKE_AN_OPTION  # argparse takes what this matches for a value
    return parser


async def _ask(question: Question, service: Service, arguments: argparse.Namespace) -> int:
    server = service.server(arguments.server)
    if arguments.text != ["-"]:
        report(arguments, *await question(server, as_typed(" ".join(arguments.text)), arguments))
        return 0
    status = 0
    async for number, line in read_lines():
        try:
            report(arguments, *await question(server, line, arguments))
        except Problem as problem:
            status = 1
            warn(_("Line {number}: {problem}").format(number=number, problem=problem))
            if arguments.json:  # so that output lines still match input lines
                report(arguments, {"error": str(problem)}, "")
    return status


async def _continue(server: Server, text: str, arguments: argparse.Namespace) -> tuple[dict[str, Any], str]:
    answer = await answers.continue_text(
        server, text, seed=arguments.seed, length=arguments.length, wildness=arguments.wildness
    )
    return {"text": answer.text, **dataclasses.asdict(answer)}, render.continuation(answer, TERMINAL)


async def _next(server: Server, text: str, _arguments: argparse.Namespace) -> tuple[dict[str, Any], str]:
    answer = await answers.suggest(server, text)
    return dataclasses.asdict(answer), render.suggestions(answer, TERMINAL)


async def _compare(server: Server, text: str, _arguments: argparse.Namespace) -> tuple[dict[str, Any], str]:
    answer = await answers.compare(server, text)
    return dataclasses.asdict(answer), render.comparison(answer, TERMINAL)


async def _prob(server: Server, text: str, arguments: argparse.Namespace) -> tuple[dict[str, Any], str]:
    answer = await answers.probability(server, text, arguments.method)
    return dataclasses.asdict(answer), render_probability(answer, TERMINAL)


async def _stats(service: Service, arguments: argparse.Namespace) -> None:
    answer = await answers.statistics(service.server(arguments.server))
    report(arguments, dataclasses.asdict(answer), render.statistics(answer, TERMINAL))
