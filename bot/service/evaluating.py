"""Measuring a server's model on a file, which is not learned."""

from pathlib import Path
from typing import TYPE_CHECKING

from bot.cleaning import clean
from bot.i18n import _
from bot.importers.decoding import Text, check_encoding
from bot.importers.entries import Options
from bot.importers.sources import Unpacker, named
from bot.problems import Problem
from bot.service.answers import MAX_TEXT
from bot.service.server import Server

if TYPE_CHECKING:
    from bot.language.evaluation import PairScore, TextScore
    from bot.language.knowledge import Knowledge

_HEADER = ("better", "worse")


def read_lines(path: Path, encoding: str | None) -> dict[int, str]:
    """The lines that hold anything, by line number."""
    if encoding:
        check_encoding(encoding)
    lines: list[str] = []
    for source in Unpacker(Options().max_unpacked, lambda _done: None).sources(path):
        with named(source.name):
            lines += Text(source, encoding).lines()
    return {number: line.strip() for number, line in enumerate(lines, 1) if line.strip()}


async def score_text(server: Server, lines: dict[int, str]) -> "TextScore":
    """Lines are cleaned as they would be for learning."""

    def question(knowledge: "Knowledge") -> "TextScore":
        from bot.language import evaluation

        return evaluation.score_text(knowledge, [piece for line in lines.values() for piece in clean(line)])

    return await server.ask(question)


async def score_pairs(server: Server, lines: dict[int, str]) -> "PairScore":
    pairs = []
    for number, line in lines.items():
        cells = [cell.strip() for cell in line.split("\t") if cell.strip()]
        if len(cells) != 2 or max(map(len, cells)) > MAX_TEXT:
            text = _("Line {number} is not a pair: put one tab between two texts of up to {limit:,} characters.")
            raise Problem(text.format(number=number, limit=MAX_TEXT))
        if (cells[0].lower(), cells[1].lower()) != _HEADER:
            pairs.append((cells[0], cells[1]))

    def question(knowledge: "Knowledge") -> "PairScore":
        from bot.language import evaluation

        return evaluation.score_pairs(knowledge, pairs)

    return await server.ask(question)
