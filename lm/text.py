"""Text to tokens and back.

Tokens are folded: lower case, half width, simplified script. Folding keeps every character in its
place, so each token can be traced to the spelling that was typed.
"""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal

import regex

Unit = Literal["word", "char"]
UNITS: tuple[Unit, ...] = ("word", "char")
TOKENIZER_VERSION = 1

_HAN = r"\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
_UNSPACED = rf"{_HAN}\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Bopomofo}}\p{{Thai}}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Extended_Pictographic}}]]"
_KEYCAP = r"\ufe0f?\u20e3"
_PIECE = regex.compile(
    rf"""[{_HAN}]+
    | <a?:\w{{1,32}}:\d{{1,20}}>
    | (?![0-9]{_KEYCAP}){_LETTER}
      (?: (?![0-9]{_KEYCAP})[{_LETTER}\p{{M}}] | [-_'](?={_LETTER}) | (?<=\d)[.:](?=\d) | (?<=\d),(?=\d{{3}}(?!\d)) )*+
    | \.{{2,}} | …+ | —+
    | (?![\s\x00-\x1f\x7f-\x9f\u200b\u2060\ufeff])(?:\p{{GCB=Prepend}}|\X)""",
    regex.VERBOSE | regex.V1,
)
_IS_HAN = regex.compile(f"[{_HAN}]").match
_IS_WORD = regex.compile(rf"{_LETTER}(?!{_KEYCAP})", regex.V1).match
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}\u3000-\u303f\uff00-\uffef]").match
_IS_EMOJI = regex.compile(rf"<a?:.|[\p{{Extended_Pictographic}}\p{{Regional_Indicator}}]|.{_KEYCAP}").match

_FULL_WIDTH = dict(zip(",?!:;()~", "，？！：；（）～", strict=True))
_JOINS_LEFT = frozenset(",.?!:;)]}%…”’~/")
_JOINS_RIGHT = frozenset("([{“‘$#@/¥€£")


class _NarrowLower(dict[int, str]):
    """A table for str.translate that works out each character when it is first met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if not _IS_EMOJI(character):
            for form in (lambda c: unicodedata.normalize("NFKC", c), str.lower):
                if len(changed := form(character)) == 1:
                    character = changed
        self[code] = character
        return character


# A lone surrogate cannot be stored or passed to a library.
_NARROW_LOWER = _NarrowLower({ord("’"): "'"} | dict.fromkeys(range(0xD800, 0xE000), "\ufffd"))


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("tw2s").convert  # type: ignore[no-any-return]


@cache
def _word_cutter() -> Callable[[str], list[str]]:
    import rjieba  # jieba's Rust port: the same cut, ten times as fast

    return rjieba.cut


def compose(text: str) -> str:
    """The text with accents joined to their letters: the form that `fold` keeps in step with."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """Lower case, half width and simplified script, with as many characters as `compose(text)`."""
    if text.isascii():
        return text.lower()
    # OpenCC's Taiwan table would read the simplified 么 as a variant of 幺.
    return _simplifier()(compose(text).translate(_NARROW_LOWER).replace("么", "麼"))


def cut(folded: str, unit: Unit = "word") -> list[str]:
    """The tokens of text that is already folded."""
    if unit not in UNITS:
        raise ValueError(f"unit must be 'word' or 'char', not {unit!r}")
    pieces: list[str] = _PIECE.findall(folded)
    if folded.isascii():
        return pieces
    split = _word_cutter() if unit == "word" else list
    tokens: list[str] = []
    for piece in pieces:
        if len(piece) > 1 and _IS_HAN(piece):
            tokens += split(piece)
        else:
            tokens.append(piece)
    return tokens


def tokenize(text: str, unit: Unit = "word") -> list[str]:
    """Folded tokens. Han text is cut into jieba's words or into characters; other words stay whole."""
    return cut(fold(text), unit)


def spellings(text: str, folded: str, tokens: Iterable[str]) -> list[str]:
    """How each token of `cut(folded)` was typed."""
    typed, end, found = compose(text), 0, []
    for token in tokens:
        start = folded.index(token, end)
        end = start + len(token)
        found.append(typed[start:end])
    return found


def characters(token: str) -> list[str]:
    """What a token becomes when the unit is "char"."""
    return list(token) if is_han(token) else [token]


def is_han(token: str) -> bool:
    return _IS_HAN(token) is not None


def is_spaced(token: str) -> bool:
    """Whether this is a word or number of a script that puts spaces between words."""
    return _IS_WORD(token) is not None


def is_emoji(token: str) -> bool:
    return _IS_EMOJI(token) is not None


def is_word(token: str) -> bool:
    """Whether this is a word or number in any script, rather than punctuation or an emoji."""
    return token[:1].isalnum() and not is_emoji(token)


def detokenize(tokens: Iterable[str], after: str = "") -> str:
    """Join tokens as people type them: spaces between English words, full-width marks after Han.

    With `after`, the result is what to append to that text.
    """
    parts: list[str] = []
    previous = (_PIECE.findall(after[-64:]) or [""])[-1]
    words = [piece for piece in _PIECE.findall(after[-64:]) if is_word(piece) and not piece.isdigit()]
    chinese = bool(words and _IS_UNSPACED(words[-1]))
    in_quote = after.count('"') % 2 == 1
    glued = not previous or after[-1].isspace() or previous in _JOINS_RIGHT or (previous == '"' and in_quote)
    for token in tokens:
        if is_word(token) and not token.isdigit():
            chinese = bool(_IS_UNSPACED(token))
        closes = token[:1] in _JOINS_LEFT or (token == '"' and in_quote)
        if chinese:
            token = _FULL_WIDTH.get(token, token)
        if is_spaced(previous) and is_spaced(token) and not glued:
            parts.append(" ")
        elif not (glued or closes or chinese or _IS_UNSPACED(previous) or _IS_UNSPACED(token)):
            parts.append("" if is_emoji(previous) and is_emoji(token) else " ")
        parts.append(token)
        in_quote ^= token == '"'
        previous, glued = token, token in _JOINS_RIGHT or (token == '"' and in_quote)
    return "".join(parts)
