"""Recognising a file's format from its first lines. Its name only settles what the content leaves open."""

import re
from collections.abc import Iterable, Iterator

from bot.i18n import _
from bot.importers import discord_exports, qq, tables
from bot.importers.decoding import Text
from bot.importers.entries import Entry, Format, Options, Unreadable
from bot.importers.json_files import JsonReader

_JSON = {Format.JSON, Format.JSONL, Format.DISCORD_JSON, Format.TELEGRAM, Format.MARKOV_DISCORD}
_TABLES = {Format.CSV, Format.TSV, Format.DISCORD_CSV}
_JSON_START = re.compile(r'\s*+(?:\{\s*+(?:["}]|\Z)|\[\s*+(?:["\[\]]|\{\s*+(?:["}]|\Z)|\Z))')
_JSON_LINE = re.compile(r'[\s\[\]{},]*+(?:$|"[^"]*+"\s*+:)|\s*+\[?\s*+".*"\s*+,\s*+$|\s*+\[\s*+"[^"]*+"\s*+,\s*+"')
_JSON_KEY = re.compile(r'\{\s*+"[^"]*+"\s*+:')
_WEB_PAGE = re.compile(r"\s*+<(?:!doctype html|html[ >]|\?xml )", re.IGNORECASE)


class Reader:
    """The entries of one file. `format` is final once they are all read."""

    def __init__(self, text: Text, options: Options) -> None:
        self.format = Format.TEXT
        self._text, self._options = text, options

    def __iter__(self) -> Iterator[Entry]:
        text, (named, column, *_rest) = self._text, self._options
        if not text.head.strip() and len(text.head) < 10_000:
            named = Format.TEXT
        if named is None and _WEB_PAGE.match(text.head):
            raise Unreadable(_("This is a web page or XML: export the chat as JSON instead."))
        if named == Format.DISCORD_TXT or (named is None and discord_exports.is_txt(text)):
            self.format = Format.DISCORD_TXT
            yield from self._some(discord_exports.read_txt(text))
        elif named == Format.QQ or (named is None and qq.is_export(text)):
            self.format = Format.QQ
            yield from self._some(qq.read(text))
        elif named in _JSON or (named is None and _is_json(text)):
            reader = JsonReader(text, column)
            yield from reader
            self.format = reader.format
        elif named != Format.TEXT and (rows := self._table()) is not None:
            yield from rows
        else:
            yield from map(Entry, filter(str.strip, text.lines()))

    def _some(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        entry = None
        for entry in entries:
            yield entry
        if entry is None and self._options.format:
            raise Unreadable(
                _("It holds no message in the format {format}: leave --format out.").format(format=self.format)
            )

    def _table(self) -> Iterator[Entry] | None:
        text, (named, column, *_rest) = self._text, self._options
        is_asked_for = named in _TABLES or column is not None
        layout = tables.find_layout(text, column, is_expected=is_asked_for or text.suffix in (".csv", ".tsv"))
        if layout is None:
            if is_asked_for:
                raise Unreadable(_("No header names the text column: give its name or number with --column."))
            return None
        rows = tables.read_table(text, layout)
        if named == Format.DISCORD_CSV or tables.is_discord_table(layout):
            self.format = Format.DISCORD_CSV
            return discord_exports.read_csv(text, rows)
        self.format = Format.TSV if layout.delimiter == "\t" else Format.CSV
        return rows


def _is_json(text: Text) -> bool:
    """Chat may start with a bracket, or quote a line of JSON; it is JSON when most lines are."""
    lines = [line for line in text.head_lines if line.strip()]
    if text.suffix in (".json", ".jsonl", ".ndjson") and (_JSON_START.match(text.head) or _JSON_KEY.search(text.head)):
        return True
    if text.suffix in (".csv", ".tsv") and not _JSON_START.match(text.head):
        return False
    is_mostly_json = 2 * sum(bool(_JSON_LINE.match(line)) for line in lines) > len(lines)
    return is_mostly_json and bool(_JSON_KEY.search(text.head) or (_JSON_START.match(text.head) and '"' in text.head))
