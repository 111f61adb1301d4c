"""Measuring a server's model on a file, which is not learned."""

import csv
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cleaning import clean
from bot.i18n import _
from bot.importers.decoding import Text, check_encoding
from bot.importers.entries import Options
from bot.importers.sources import Unpacker, named
from bot.importers.tables import DELIMITERS, TITLE_LINES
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
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}


def _cells(line: str, delimiter: str) -> list[str]:
    """Spreadsheets quote cells; in a typed file, quotation marks are the writer's own."""
    try:
        cells = next(csv.reader([line.rstrip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _header(lines: dict[int, str]) -> tuple[int, str, list[int]] | None:
    """The number of the line that names both columns, its delimiter, and where they stand."""
    for number, line in islice(lines.items(), TITLE_LINES):
        for delimiter in DELIMITERS:
            if set(_HEADER) <= set(names := _cells(line.lower(), delimiter)):
                return number, delimiter, [names.index(name) for name in _HEADER]
    return None


def holds_pairs(path: Path, lines: dict[int, str]) -> bool:
    marks = set(DELIMITERS if path.suffix.lower() in (".csv", ".tsv") else "\t")
    mostly_split = sum(not marks.isdisjoint(line.strip()) for line in lines.values()) * 2 > len(lines)
    return mostly_split or _header(lines) is not None


async def score_text(server: Server, lines: dict[int, str]) -> "TextScore":
    """Lines are cleaned as they would be for learning."""

    def question(knowledge: "Knowledge") -> "TextScore":
        from bot.language import evaluation

        return evaluation.score_text(knowledge, [piece for line in lines.values() for piece in clean(line)])

    return await server.ask(question)


async def score_pairs(server: Server, lines: dict[int, str]) -> "PairScore":
    pairs = []
    header, delimiter, columns = _header(lines) or (0, "\t", [])
    for number, line in lines.items():
        cells = _cells(line, delimiter)
        if number <= header or not any(cells):
            continue
        cells = list(filter(None, [cells[at] for at in columns if at < len(cells)] if header else cells))
        if len(cells) != 2 or max(map(len, cells)) > MAX_TEXT:
            text = _("Line {number} is not a pair: put one tab between two texts of up to {limit:,} characters.")
            raise Problem(text.format(number=number, limit=MAX_TEXT))
        if (cells[0].lower(), cells[1].lower()) != _HEADER:
            pairs.append((cells[0], cells[1]))

    def question(knowledge: "Knowledge") -> "PairScore":
        from bot.language import evaluation

        return evaluation.score_pairs(knowledge, pairs)

    return await server.ask(question)
