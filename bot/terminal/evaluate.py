"""`jiehua eval`: perplexity on a text file, and accuracy on a file of pairs."""

import argparse
import asyncio
import dataclasses
from pathlib import Path

from bot.i18n import _
from bot.service import Service
from bot.terminal.console import Commands, add_command, report


def register(commands: Commands) -> None:
    parser = add_command(commands, "eval", _("measure the model on text that it has not learned"), _evaluate)
    parser.add_argument(
        "file", type=Path, metavar="FILE", help=_("a message a line, or a pair a line: better, tab, worse")
    )
    parser.add_argument("--kind", choices=("text", "pairs"), help=_("what the file holds (default: by content)"))
    parser.add_argument("--encoding", metavar="NAME", help=_("such as utf-8, gb18030 or big5 (default: by content)"))


async def _evaluate(service: Service, arguments: argparse.Namespace) -> None:
    from bot.service import evaluating

    server = service.server(arguments.server)
    lines = await asyncio.to_thread(evaluating.read_lines, arguments.file, arguments.encoding)
    if arguments.kind == "pairs" or (arguments.kind is None and evaluating.holds_pairs(arguments.file, lines)):
        pairs = await evaluating.score_pairs(server, lines)
        text = _(
            "Accuracy {accuracy:.1%} on {pairs:,} pairs. Judged clear: {clear:,}, of which {clear_right:,} are right."
        )
        data = dataclasses.asdict(pairs)
    else:
        score = await evaluating.score_text(server, lines)
        text = _("Perplexity {perplexity:,.1f} on {lines:,} lines of {tokens:,} tokens, {unknown:,} of them unknown.")
        data = dataclasses.asdict(score)
    report(arguments, data, text.format(**data))
