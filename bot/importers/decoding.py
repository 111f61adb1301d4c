"""A source's bytes as text, a chunk or a line at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath

from bot.i18n import _
from bot.importers.entries import MAX_LINE, Unreadable, too_long
from bot.importers.sources import HEAD_BYTES, Source
from bot.problems import Problem

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_MOST_CONTROLS = 0.02  # of the characters; chat holds a stray one now and then


def _encoding_of(head: bytes) -> str:
    import chardet

    found = chardet.detect(head, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False)
    if found["encoding"] is None:
        raise _binary()
    return found["encoding"]


def _binary() -> Unreadable:
    return Unreadable(_("This is not a text file: give a chat export or plain text, or name its --encoding."))


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        text = _("There is no encoding {name}: try utf-8, utf-16, gb18030 or big5.")
        raise Problem(text.format(name=name)) from None


class Text:
    """Read it once, through `chunks` or `lines`. Every line break reads as a line feed."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.file = PurePath(source.name).name
        self.suffix = PurePath(self.file.lower().removesuffix(".gz")).suffix
        self.encoding = encoding or _encoding_of(source.stream.peek())
        rest = self._decoded(source.stream)
        self.head = next(rest, "").lstrip("\ufeff")
        self.chunks = chain([self.head], rest)
        self.head_lines = self.head.split("\n", 200)[:200]
        if source.stream.peek():
            self.head_lines = self.head_lines[:-1] or self.head_lines  # the last one may be cut

    def _decoded(self, stream: io.BufferedReader) -> Iterator[str]:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), translate=True)
        line = 1
        while True:
            data = stream.read(HEAD_BYTES)
            try:
                chunk = decoder.decode(data, final=not data)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
                text = _("This is not {encoding} text, or it is damaged here: name its encoding with --encoding.")
                raise Unreadable(text.format(encoding=self.encoding), line) from None
            if len(_CONTROL.findall(chunk)) > 2 + _MOST_CONTROLS * len(chunk):
                raise _binary()
            yield chunk
            if not data:
                return
            line += chunk.count("\n")

    def lines(self) -> Iterator[str]:
        """Without their line feeds. The last one is empty if the file ends in a line feed."""
        done, unfinished = 0, ""
        for chunk in self.chunks:
            lines = (unfinished + chunk).split("\n")
            if max(map(len, lines)) > MAX_LINE:
                raise too_long(done + next(n for n, line in enumerate(lines, 1) if len(line) > MAX_LINE))
            unfinished = lines.pop()
            done += len(lines)
            yield from lines
        yield unfinished
