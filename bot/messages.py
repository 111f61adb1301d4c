"""A message as it arrives, and as it is stored."""

import time
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from bot.cleaning import clean
from lm.text import Unit, cut, fold, respellings

FOREVER = (1 << 63) - 1
DAY = 86_400_000
DISCORD_EPOCH = 1_420_070_400_000
STAND_INS = range(-(1 << 62), -(1 << 32))  # the keys that `stand_in_key` gives; `made_up_key` stays below


def now() -> int:
    """Unix time in milliseconds, the unit of every stored time."""
    return time.time_ns() // 1_000_000


def discord_id(written: str, shortest: int = 17) -> int | None:
    """The id, if this is one: 17 digits or more, unless the file is known to be Discord's."""
    is_number = shortest <= len(written) <= 19 and written.isascii() and written.isdigit()
    return int(written) if is_number and 0 < int(written) < FOREVER else None


def made_up_key(identity: str | bytes) -> int:
    """A key or an author for something that has no Discord id. There is room above it for a row of keys."""
    data = identity.encode(errors="replace") if isinstance(identity, str) else identity
    return -FOREVER + (int.from_bytes(blake2b(data, digest_size=8).digest()) >> 3)


def stand_in_key(author: int | None, time: int | None) -> int | None:
    """For a Discord message known by its author and exact time. Like an id, it has the time above bit 22."""
    if author is None or author < 0 or time is None:
        return None
    key = -((time - DISCORD_EPOCH) << 22 | author % 4_194_301)
    return key if key in STAND_INS else None


class Message(NamedTuple):
    """Ids from Discord are positive. Keys and authors made up for other sources are negative."""

    key: int
    text: str
    author: int | None = None
    time: int | None = None
    channel: int | None = None
    parent: int | None = None  # the channel that holds a thread
    edited: int = 0  # when it was last edited; 1 for an update that carries no such time


class Deletion(NamedTuple):
    key: int


class Record(NamedTuple):
    """A cleaned and tokenised message. All three texts are empty if it has no words of its own."""

    message: Message
    text: str  # a piece a line, as typed
    tokens: str  # a piece a line, folded, with a space between tokens
    spellings: str  # "folded=Typed" for each word that was typed another way, with a space between them


def analyse(messages: Iterable[Message], unit: Unit) -> list[Record]:
    return [tokenised(message, clean(message.text), unit) for message in messages]


def tokenised(message: Message, pieces: Iterable[str], unit: Unit) -> Record:
    """The record of a message whose cleaned pieces are known."""
    kept, lines = [], []
    respelled: list[str] = []
    for piece in pieces:
        folded = fold(piece)
        if tokens := cut(folded, unit):
            kept.append(piece if piece.isprintable() else piece.encode(errors="replace").decode())  # lone surrogates
            lines.append(" ".join(tokens))
            if folded != piece:
                respelled += map("=".join, respellings(piece, folded, tokens))
    return Record(message, "\n".join(kept), "\n".join(lines), " ".join(respelled))
