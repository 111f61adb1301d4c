"""Phrases that a server has blocked, and the built-in list of words that the bot does not volunteer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from bot.language.index import is_filler
from lm.text import is_spaced, tokenize


def _key(tokens: Iterable[str]) -> str:
    """A string in which Han words match anywhere, and other words only whole."""
    return "".join(f" {token} " if is_spaced(token) else token for token in tokens)


def _loose_key(tokens: Sequence[str]) -> str:
    """Punctuation cannot hide a phrase."""
    return _key(token for token in tokens if not is_filler(token))


@cache
def _builtin() -> tuple[str, ...]:
    lines = Path(__file__).with_name("unfit.txt").read_text("utf-8").splitlines()
    return tuple(_loose_key(tokenize(term)) for line in lines if not line.startswith("#") for term in line.split(","))


@dataclass(frozen=True)
class Blocklist:
    loose: tuple[str, ...]
    marks: tuple[str, ...]  # blocked phrases that are all punctuation
    builtin: tuple[str, ...]

    def blocks(self, tokens: Sequence[str]) -> bool:
        """Whether the text holds a phrase that the server has blocked."""
        loose = _loose_key(tokens) if self.loose else ""
        return any(phrase in loose for phrase in self.loose) or any(marks in _key(tokens) for marks in self.marks)

    def allows(self, generated: Sequence[str], after: Sequence[str] = ()) -> bool:
        """Whether the bot may add these tokens. The built-in list does not judge what a person typed."""
        typed = _loose_key(after)
        whole = typed + _loose_key(generated)
        unfit = any(whole.count(term) > typed.count(term) for term in self.builtin if term in whole)
        return not (unfit or self.blocks([*after, *generated]))


@lru_cache(maxsize=256)
def blocklist(blocked: tuple[str, ...], builtin_filter: bool) -> Blocklist:
    """From the `folded` column, which has a space between characters."""
    phrases = [phrase.split(" ") for phrase in blocked if phrase]
    return Blocklist(
        loose=tuple(filter(None, map(_loose_key, phrases))),
        marks=tuple(_key(tokens) for tokens in phrases if not _loose_key(tokens)),
        builtin=_builtin() if builtin_filter else (),
    )
