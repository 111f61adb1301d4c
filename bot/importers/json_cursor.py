"""Walking a JSON file that is too large to load: its outer structure here, each message by the standard decoder."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bot.i18n import _
from bot.importers.entries import MAX_LINE, MAX_NESTING, Unreadable, cut_short, too_long

MAX_VALUE = 10 * MAX_LINE  # characters of one message with all its fields
_SPACE = re.compile(r"[\s\ufeff]*+")
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=lambda _name: None)


class Cursor:
    """Numbers come out as they are written, in strings."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._buffer = ""
        self._at = self._lines_before = self._depth = 0

    @property
    def line(self) -> int:
        return self._lines_before + self._buffer.count("\n", 0, self._at) + 1

    def _read_more(self) -> bool:
        if (chunk := next(self._chunks, None)) is None:
            return False
        self._lines_before = self.line - 1
        self._buffer, self._at = self._buffer[self._at :] + chunk, 0
        return True

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def broken(self) -> Unreadable:
        if not self.peek():
            return cut_short(self.line)
        return Unreadable(_("This is not valid JSON: export the file again, or use --format text."), self.line)

    def _too_deep(self) -> Unreadable:
        text = _("JSON may be nested {limit} deep, and this is deeper: check that it is a chat export.")
        return Unreadable(text.format(limit=MAX_NESTING), self.line)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self._too_deep() from None
            except json.JSONDecodeError as error:
                # Only the text's end can be mended by more text; a number, word or escape may straddle it.
                is_open = error.msg.startswith("Unterminated") or len(self._buffer) - error.pos < 12
                if is_open and len(self._buffer) - self._at > MAX_VALUE:
                    raise too_long(self.line) from None
                if is_open and self._read_more():
                    continue
                self._at = error.pos
                raise cut_short(self.line) if error.msg.startswith("Unterminated") else self.broken() from None
            if len(self._buffer) - end > 2 or not self._read_more():
                break
        brackets = self._buffer.count("[", self._at, end) + self._buffer.count("{", self._at, end)
        if self._depth + brackets > MAX_NESTING and self._depth + _depth_of(value) > MAX_NESTING:
            raise self._too_deep()
        self._at = end
        return value

    def elements(self, closing: str = "]") -> Iterator[None]:
        """Call it at an opening bracket, and read one value at each step."""
        self._at += 1
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self._too_deep()
        while not self.take(closing):
            yield
            if not self.take(",") and self.peek() != closing:
                raise self.broken()
        self._depth -= 1

    def members(self) -> Iterator[str]:
        """Call it at an opening brace, and read the value of each key."""
        for _step in self.elements("}"):
            if self.peek() != '"':
                raise self.broken()
            key = self.value()
            if not self.take(":"):
                raise self.broken()
            yield key


def _depth_of(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth
