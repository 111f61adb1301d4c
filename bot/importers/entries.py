"""What every reader takes and gives."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from bot.i18n import N_, _
from bot.problems import Problem

MAX_LINE = 100_000  # characters, in a line or a message
MAX_NESTING = 100
MAX_UNPACKED = 2 << 30

DateOrder = Literal["day-first", "month-first"]


class Format(StrEnum):
    TEXT = "text"
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    DISCORD_JSON = "discord-json"
    DISCORD_CSV = "discord-csv"
    DISCORD_TXT = "discord-txt"
    TELEGRAM = "telegram"
    QQ = "qq"
    MARKOV_DISCORD = "markov-discord"


class Skip(StrEnum):
    """Why a message is not learned. The values are keys in JSON output."""

    KNOWN = "known"
    NO_WORDS = "no_words"
    BOT = "bot"
    SYSTEM = "system"
    FORWARDED = "forwarded"
    OTHER_CHAT = "other_chat"
    BARRED = "barred"

    @property
    def reason(self) -> str:
        return _(_REASONS[self])


_REASONS = {
    Skip.KNOWN: N_("learned before, or deleted since"),
    Skip.NO_WORDS: N_("no words of their own: only media, links, code, quotes or a command"),
    Skip.BOT: N_("written by bots"),
    Skip.SYSTEM: N_("system notices"),
    Skip.FORWARDED: N_("forwarded from someone else"),
    Skip.OTHER_CHAT: N_("in chats that were not named"),
    Skip.BARRED: N_("kept out by an opt-out, an erasure or the retention period"),
}


class Options(NamedTuple):
    """What a person may say about the files. Whatever is left out is recognised from their content."""

    format: Format | None = None
    column: str | None = None
    encoding: str | None = None
    chats: tuple[str, ...] = ()
    dates: DateOrder | None = None
    max_unpacked: int = MAX_UNPACKED


@dataclass(eq=False)
class Chat:
    """One conversation in an export. A reader may fill it in after its messages."""

    name: str = ""
    id: str = ""
    channel: int | None = None  # on Discord
    parent: int | None = None


class Entry(NamedTuple):
    """A message as its file has it."""

    text: str
    author: int | str | None = None  # a number is a Discord id
    date: str = ""
    discord_id: int | None = None
    chat: Chat | None = None
    skip: Skip | None = None
    serial: str = ""  # its number in another app, which an edit does not change
    name: str = ""  # the author's, where `author` is an id


class Unreadable(Problem):
    """What is wrong with a file. Whoever knows the file's name adds it."""

    def __init__(self, text: str, line: int | None = None) -> None:
        super().__init__(text)
        self.line = line

    def within(self, file: str) -> Problem:
        text = _("{file}, line {line}: {problem}") if self.line else _("{file}: {problem}")
        return Problem(text.format(file=file, line=self.line, problem=self))


def too_long(line: int) -> Unreadable:
    text = _("A line or a message may hold {limit} characters, and this one is longer: split it or remove it.")
    return Unreadable(text.format(limit=f"{MAX_LINE:,}"), line)


def cut_short(line: int) -> Unreadable:
    return Unreadable(_("The file breaks off in the middle: export or copy it again."), line)
