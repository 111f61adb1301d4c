"""A message as it arrives, and as it is stored."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from bot.cleaning import clean
from lm.text import Unit, cut, fold, is_word, spellings

FOREVER = (1 << 63) - 1
DAY = 86_400_000


def now() -> int:
    """Unix time in milliseconds, the unit of every stored time."""
    return time.time_ns() // 1_000_000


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
    kept, lines, respelled = [], [], []
    for piece in pieces:
        folded = fold(piece)
        if tokens := cut(folded, unit):
            kept.append(piece.encode(errors="replace").decode())
            lines.append(" ".join(tokens))
            if folded != piece:
                pairs = zip(tokens, spellings(piece, folded, tokens), strict=True)
                respelled += [f"{word}={typed}" for word, typed in pairs if word != typed and _has_spellings(word)]
    return Record(message, "\n".join(kept), "\n".join(lines), " ".join(respelled))


def _has_spellings(token: str) -> bool:
    """Punctuation has none: its width follows the words around it."""
    return is_word(token) or token[1:2] in (":", "a")
