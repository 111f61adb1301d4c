"""CSV and TSV, as spreadsheets and exporters write them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from bot.i18n import _
from bot.importers.dates import parse_date
from bot.importers.decoding import Text
from bot.importers.entries import MAX_LINE, Chat, Entry, Unreadable, cut_short, too_long
from bot.importers.fields import Fields, entry_of, find_fields, no_text_field, plain_name

DELIMITERS = ",\t;|"
TITLE_LINES = 20  # how far down a header may stand
_COLUMN_NAME = re.compile(r"[\w.#()/-]*(?: [\w.#()/-]+)?")
_DATE_LIKE = re.compile(r"\d[-/.年]\d+[-/.月]\d")


class Layout(NamedTuple):
    delimiter: str
    header: tuple[str, ...]
    first_line: int  # of the rows, from 0
    fields: Fields


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    try:
        rows = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
        return [row for row in rows if "".join(row).strip()]
    except csv.Error:
        return []


def find_layout(text: Text, column: str | None, *, is_expected: bool) -> Layout | None:
    """None if this is no table. Unless one `is_expected`, the header and the rows below must both show it."""
    lines = text.head_lines
    if column is not None and column.isdecimal() and 0 < int(column[:4]) < 1000:
        return _numbered(lines, int(column[:4]) - 1)
    for start, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if delimiter in line and (split := _rows([line], delimiter)) and len(header := tuple(split[0])) > 1:
                fields = find_fields(header, column)
                if fields.text is not None and _heads_rows(header, fields, lines[start + 1 :], delimiter, is_expected):
                    return Layout(delimiter, header, start + 1, fields)
    if is_expected:
        for start, line in enumerate(lines[:TITLE_LINES]):
            if (fields := find_fields((line,), column)).text is not None:
                return Layout(",", (line,), start + 1, fields)
    _refuse_unlabelled(lines, is_expected)
    return None


def _heads_rows(header: tuple[str, ...], fields: Fields, below: list[str], delimiter: str, is_expected: bool) -> bool:
    rows = _rows(below, delimiter)
    mostly_fit = 2 * sum(len(row) >= len(header) for row in rows) >= len(rows)
    if len(set(fields) - {None}) > 1:
        return mostly_fit or is_expected
    if is_expected:
        return mostly_fit
    # One known word among commas is too little: "text, me later" is chat.
    is_tidy = all(_COLUMN_NAME.fullmatch(name) and name.isascii() for name in header)
    is_spaced = any(f"{delimiter} " in line for line in below[:1])
    return is_tidy and not is_spaced and len(rows) > 1 and all(len(row) == len(header) for row in rows[:-1])


def _numbered(lines: list[str], position: int) -> Layout:
    """The first row is a header only if it names a known field."""
    delimiter = max(DELIMITERS, key=lambda mark: sum(len(row) > max(position, 1) for row in _rows(lines, mark)))
    first = tuple((_rows(lines, delimiter) or [[]])[0])
    if len(first) <= position:
        raise no_text_field(first, 1)
    fields = find_fields(first, None)
    return Layout(delimiter, first, int(set(fields) != {None}), fields._replace(text=position))


def _refuse_unlabelled(lines: list[str], is_expected: bool) -> None:
    """Read as plain text, a table would teach its names and dates."""
    for delimiter in DELIMITERS:
        rows = _rows(lines, delimiter)
        width = len(rows[len(rows) // 2]) if rows else 0
        even = [row for row in rows if len(row) == width]
        if width > 1 and len(even) > 1 and len(even) >= 0.8 * len(rows):
            dated = (
                all(_DATE_LIKE.search(cell) and parse_date(cell) for cell in cells)
                for cells in zip(*even[1:], strict=True)
            )
            if is_expected or (len(even) > 2 and any(dated)):
                raise no_text_field(even[0], None)


def _has_bare_quotes(text: Text, delimiter: str) -> bool:
    """Many programs write TSV without quoting, so a quotation mark there is the writer's own."""
    if delimiter != "\t":
        return False
    try:
        list(csv.reader(text.head_lines, delimiter=delimiter, strict=True))
    except csv.Error as error:
        return "expected after" in str(error) or len(text.head_lines) == text.head.count("\n") + 1
    return False


def _numbered_rows(text: Text, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. The last row is empty if the file ends in a line feed."""
    lines = (line.rstrip(" ") + "\n" for line in islice(text.lines(), layout.first_line, None))
    quoting: Any = csv.QUOTE_NONE if _has_bare_quotes(text, layout.delimiter) else csv.QUOTE_MINIMAL
    rows = csv.reader(lines, delimiter=layout.delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    line = layout.first_line + 1
    try:
        for row in rows:
            yield line, row
            line = layout.first_line + rows.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(line) from None
        if "end of data" in str(error):
            raise cut_short(line) from None
        raise Unreadable(_("A quotation mark in this row is out of place: double it, or remove it."), line) from None


def read_table(text: Text, layout: Layout) -> Iterator[Entry]:
    header, fields, width = layout.header, layout.fields, len(layout.header)
    needed = max(position for position, name in enumerate(header) if name.strip() or position == fields.text) + 1
    is_wechat = fields.kind is not None  # its older exports have more cells than names
    chats: dict[str, Chat] = {}
    line = 0
    row: list[str] = []
    for line, row in _numbered_rows(text, layout):
        if not "".join(row).strip() or (layout.first_line and tuple(row) == header):
            continue
        if len(row) > needed and fields.text == needed - 1:  # its writer did not quote the separator
            row[needed - 1 :] = [layout.delimiter.join(row[needed - 1 :]).rstrip(layout.delimiter)]
        elif "".join(row[width:]).strip() and not is_wechat:
            problem = _("This row has more cells than the header: put quotation marks around text that holds {mark}.")
            raise Unreadable(problem.format(mark=repr(layout.delimiter)), line)
        if len((entry := entry_of(row, fields, chats)).text) > MAX_LINE:
            raise too_long(line)
        yield entry
    if "".join(row).strip() and len(row) < needed:
        raise cut_short(line)


def is_discord_table(layout: Layout) -> bool:
    return {"authorid", "author", "date", "content", "attachments"} <= set(map(plain_name, layout.header))
