"""Reading whole files before anything is learned, and keeping their cleaned messages until then.

They wait in a temporary file that has no name, so that they go with the process, however it ends.
"""

import marshal
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from bot.cleaning import GAP, clean
from bot.i18n import _
from bot.importers.chats import choose_chats
from bot.importers.dates import When, parse_date
from bot.importers.decoding import Text, check_encoding
from bot.importers.entries import Chat, DateOrder, Entry, Format, Options, Skip
from bot.importers.formats import Reader
from bot.importers.lineage import Fingerprint, Lineage, Lines
from bot.importers.sources import Source, Unpacker, Upload, named
from bot.messages import Message, made_up_key, stand_in_key
from bot.problems import Problem

_PLACEHOLDER = re.compile(
    r"\[(?:图片|圖片|照片|表情|动画表情|動畫表情|表情包|贴图|貼圖|语音|語音|视频|視頻|影片|文件|檔案|链接|連結|位置|名片|红包|紅包"
    r"|QQ红包|转账|闪照|分享|聊天记录|image|photo|sticker|video|voice|audio|file|gif|attachment)\]|<Media omitted>",
    re.IGNORECASE,
)
_NOT_CHAT = {Format.TEXT, Format.CSV, Format.TSV, Format.JSON, Format.JSONL}
_BLOCK_CHARACTERS = 50_000
_UNDATED = When(None, None, "")


class Tally:
    """How often each number was seen, kept on disk so that memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # temporary, and without a name
        self._database.execute("CREATE TABLE seen (number INTEGER PRIMARY KEY, times INTEGER)")

    def times_before(self, number: int) -> int:
        query = "INSERT INTO seen VALUES (?, 0) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"
        try:
            return int(self._database.execute(query, (number,)).fetchall()[0][0])
        except sqlite3.OperationalError as error:  # the temporary folder is full or read-only
            raise OSError(str(error)) from error

    def close(self) -> None:
        self._database.close()


class _Block(NamedTuple):
    """Some messages of one chat, and where they lie in the temporary file."""

    chat: Chat | None
    messages: int
    without_member: int
    offset: int
    size: int


@dataclass
class StagedFile:
    name: str
    format: Format = Format.TEXT
    encoding: str = ""
    has_authors: bool = False
    chats: dict[Chat | None, Counter[Skip]] = field(default_factory=dict)  # with what each one skips
    blocks: list[_Block] = field(default_factory=list)
    line_keys: Sequence[int] = ()
    date_orders: set[DateOrder] = field(default_factory=set)  # those that some date proves
    ambiguous_dates: int = 0
    unreadable_dates: int = 0

    @property
    def is_chat_export(self) -> bool:
        return self.has_authors or self.format not in _NOT_CHAT


class Stage:
    """The messages of one import. `read` fills it, and `blocks` gives them out, any number of times."""

    def __init__(self, options: Options, spool: IO[bytes]) -> None:
        self.files: list[StagedFile] = []
        self.new_lines: list[Lines] = []  # for later imports to be compared with
        self.skipped: Counter[Skip] = Counter()
        self.messages = self.without_member = self.ignored_files = 0
        self._options = options
        self._spool = spool

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, closing tries the failed write again
            self._spool.close()

    def read(self, inputs: Sequence[Path | Upload], earlier: list[Lines], progress: Callable[[int], None]) -> None:
        if self._options.encoding is not None:
            check_encoding(self._options.encoding)
        unpacker, lineage = Unpacker(self._options.max_unpacked, progress), Lineage(earlier)
        exports = []
        for given in inputs:
            files = [self._read_file(source, lineage) for source in unpacker.sources(given)]
            if not files:
                text = _("{file} holds no text, CSV or JSON file: check that it is the export.")
                raise Problem(text.format(file=given.name if isinstance(given, Upload) else given))
            self.files += files
            exports.append([(file.format, chat) for file in files for chat in file.chats if chat])
        self.ignored_files = unpacker.ignored
        left_out = choose_chats(exports, self._options.chats)
        for file in self.files:
            for chat, skipped in file.chats.items():
                self.skipped.update({Skip.OTHER_CHAT: skipped.total()} if chat in left_out else skipped)
            self.skipped[Skip.OTHER_CHAT] += sum(block.messages for block in file.blocks if block.chat in left_out)
            file.blocks = [block for block in file.blocks if block.chat not in left_out]
            self.messages += sum(block.messages for block in file.blocks)
            self.without_member += sum(block.without_member for block in file.blocks)

    def _read_file(self, source: Source, lineage: Lineage) -> StagedFile:
        file, fingerprint = StagedFile(source.name), Fingerprint()
        block: list[Any] = []
        chat, size = None, 0
        skipped = file.chats[None] = Counter()
        with named(source.name), closing(Tally()) as tally:
            text = Text(source, self._options.encoding)
            reader = Reader(text, self._options)
            for entry in reader:
                if entry.chat is not chat or size > _BLOCK_CHARACTERS:
                    self._write(file, chat, block)
                    block, chat, size = [], entry.chat, 0
                    skipped = file.chats.setdefault(chat, Counter())
                if entry.skip or not (words := _cleaned(entry.text)):
                    skipped[entry.skip or Skip.NO_WORDS] += 1
                    continue
                key, author, when = _identify(entry, words, file, tally)
                if key is None:  # its place among such lines, until the lineage gives their keys
                    place = fingerprint.add(words if author is None else f"{author} {words}")
                    block.append((place, True, words, author, None, None))
                else:
                    block.append((key, False, words, author, when.day_first, when.month_first))
                size += len(words) + 10
            self._write(file, chat, block)
        file.format, file.encoding = reader.format, text.encoding
        if fingerprint.digests:
            lines, is_new = lineage.assign(text.file, fingerprint)
            file.line_keys = lines.keys
            self.new_lines += [lines] * is_new
        return file

    def _write(self, file: StagedFile, chat: Chat | None, block: list[Any]) -> None:
        if block:
            without_member = sum((author or -1) < 0 for _key, _is_place, _words, author, *_times in block)
            offset, size = self._spool.tell(), self._spool.write(marshal.dumps(block))
            file.blocks.append(_Block(chat, len(block), without_member, offset, size))
            self._spool.flush()

    def date_order(self, file: StagedFile) -> DateOrder | None:
        return self._options.dates or (next(iter(file.date_orders)) if len(file.date_orders) == 1 else None)

    def blocks(self) -> Iterator[list[Message]]:
        """Their texts are clean already, with a piece a line."""
        for file in self.files:
            order = self.date_order(file)
            for chat, *_counts, offset, size in file.blocks:
                self._spool.seek(offset)
                channel, parent = (chat.channel, chat.parent) if chat else (None, None)
                yield [
                    Message(
                        file.line_keys[key] if is_place else key,
                        words,
                        author,
                        day_first if day_first == month_first else _time(day_first, month_first, order),
                        channel,
                        parent,
                    )
                    for key, is_place, words, author, day_first, month_first in marshal.loads(self._spool.read(size))
                ]


def _cleaned(text: str) -> str:
    return "\n".join(clean(_PLACEHOLDER.sub(GAP, text) if "[" in text or "<" in text else text))


def _time(day_first: int | None, month_first: int | None, order: DateOrder | None) -> int | None:
    if day_first is None or month_first is None:
        return day_first or month_first
    return None if order is None else day_first if order == "day-first" else month_first


def _identify(entry: Entry, words: str, file: StagedFile, tally: Tally) -> tuple[int | None, int | None, When]:
    """The key, the author and the time. Only a message with an id or a date has a key of its own."""
    author = made_up_key(entry.author) if isinstance(entry.author, str) else entry.author
    file.has_authors |= author is not None
    if not entry.date:
        return entry.discord_id, author, _UNDATED
    if (when := parse_date(entry.date)) is None:
        file.unreadable_dates += 1
        return entry.discord_id, author, _UNDATED
    if when.day_first is None or when.month_first is None:
        file.date_orders.add("month-first" if when.day_first is None else "day-first")
    elif when.day_first != when.month_first:
        file.ambiguous_dates += 1
    if entry.discord_id is not None:
        return entry.discord_id, author, when
    stand_in = stand_in_key(author, when.day_first) if when.is_exact else None
    if stand_in is not None and not tally.times_before(stand_in):
        return stand_in, author, when
    key = made_up_key(f"{author} {when.identity} {entry.serial or words}")
    repeats = tally.times_before(key)
    return made_up_key(f"{key} {repeats}") if repeats else key, author, when
