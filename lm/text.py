"""Text to tokens and back.

Tokens are folded: lower case, half width, simplified script. Folding keeps every character in its
place, so each token can be traced to the spelling that was typed.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Literal

import regex

Unit = Literal["word", "char"]
UNITS: tuple[Unit, ...] = ("word", "char")
TOKENIZER_VERSION = 1

_HAN = r"\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
_UNSPACED = rf"{_HAN}\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Bopomofo}}\p{{Thai}}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Extended_Pictographic}}]]"
_KEYCAP = r"\ufe0f?\u20e3"
_MODIFIERS = r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
_INVISIBLE = r"\s\p{Cc}\p{Cf}\p{Variation_Selector}"
# The last two lines stand in for \X, which takes quadratic time on a run of flags.
_PIECE = regex.compile(
    rf"""[{_HAN}]+
    | <a?:\w{{1,32}}:\d{{1,20}}>
    | (?![0-9]{_KEYCAP}){_LETTER}
      (?: (?![0-9]{_KEYCAP})[{_LETTER}\p{{M}}] | [-_'\u200c\u200d](?![0-9]{_KEYCAP})(?={_LETTER})
        | (?<=\d)[.:](?=\d(?!{_KEYCAP})) | (?<=\d),(?=\d{{3}}(?!\d)) )*+
    | \.{{2,}} | …+ | —+
    | \p{{Regional_Indicator}}{{2}}
    | [^{_INVISIBLE}]{_MODIFIERS} (?:\u200d\p{{Extended_Pictographic}}{_MODIFIERS})*+""",
    regex.VERBOSE | regex.V1,
)
# Two short cuts that give the same tokens, several times as fast: what _PIECE comes to in ASCII,
# and text of only Han, spaces and marks that jieba itself leaves as a token each.
_ASCII_PIECE = re.compile(
    r"[^\W_]++(?:(?:[-_']|(?<=\d)[.:](?=\d)|(?<=\d),(?=\d{3}(?!\d)))[^\W_]++)*+|<a?:\w{1,32}:\d{1,20}>|\.{2,}|[!-~]",
    re.ASCII,
)
_IS_PLAIN_CHINESE = re.compile(r'[\u4e00-\u9fd5 ,!?:;~()"。、“”《》【】]+').fullmatch
_MAY_NARROW = re.compile(r"[^\x00-\x40\x5b-\x7f\u4e00-\u9fff。、“”…]")
_MARK_RUN = regex.compile(r"(\p{M}{32})")
# Simplified words that keep 著. OpenCC knows them in traditional script only, if at all.
_ZHU = re.compile("(?<=[显卓昭土原巨专编论译])着|着(?=称)")
_IS_WORD = regex.compile(rf"{_LETTER}(?!{_KEYCAP})", regex.V1).match
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}\u3000-\u303f\uff00-\uffef]").match
_TAKES_WIDE_MARKS = regex.compile(rf"[[{_UNSPACED}]--\p{{Thai}}]", regex.V1).match
_IS_EMOJI = regex.compile(rf"<a?:.|[\p{{Extended_Pictographic}}\p{{Regional_Indicator}}]|.{_KEYCAP}").match

_FULL_WIDTH = dict(zip(",?!:;()~", "，？！：；（）～", strict=True))
_JOINS_LEFT = frozenset(",.?!:;)]}%…”’~/—")
_JOINS_RIGHT = frozenset("([{“‘$#@/¥€£—")
_QUOTES = frozenset("\"'`")
_CLAUSE_ENDS = frozenset(",.?!;。，？！；")
_LOOK_BACK = 200  # characters


@lru_cache(maxsize=8192)
def _narrow_lower(character: str) -> str:
    if "\ud800" <= character <= "\udfff":  # a lone surrogate cannot be stored or passed to a library
        return "?"  # as encode(errors="replace") writes it, so that stored text gives the same tokens
    if not _IS_EMOJI(character):
        for form in (lambda c: unicodedata.normalize("NFKC", c), str.lower, str.casefold):
            if len(changed := form(character)) == 1:
                character = changed
    return {"’": "'", "İ": "i"}.get(character, character)


def _narrow_match(match: re.Match[str]) -> str:
    return _narrow_lower(match[0])


@cache
def _opencc() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("tw2s").convert  # type: ignore[no-any-return]


def _simplify(text: str) -> str:
    # The Taiwan tables would read the simplified 么 and 坏 as 幺 and 坯, and OpenCC stops at a NUL.
    simplified = "\0".join(map(_opencc(), text.replace("么", "麼").replace("坏", "壞").split("\0")))
    return _ZHU.sub("著", simplified) if "著" in text else simplified


@cache
def _traditional_finder() -> Callable[[str], object]:
    """Finds a character that `_simplify` may change, in a tenth of the time that it takes."""
    common = list(map(chr, range(0x4E00, 0xA000)))
    changed = [old for old, new in zip(common, _simplify(" ".join(common))[::2], strict=True) if old != new]
    in_phrases = "覆沈藉瞭哩衹甦"  # these change only inside words such as 回覆
    return re.compile(rf"[{''.join(changed)}{in_phrases}\u3400-\u4dbf\U00020000-\U0003ffff]").search


@cache
def _word_cutter() -> Callable[[str], list[str]]:
    import rjieba  # jieba's Rust port: the same cut, ten times as fast

    return rjieba.cut


def compose(text: str) -> str:
    """The text with accents joined to their letters: the form that `fold` keeps in step with."""
    if len(text) <= 128:
        return unicodedata.normalize("NFC", text)
    # Putting a run of accents in order takes quadratic time, so a long run goes in parts.
    return "".join([unicodedata.normalize("NFC", part) for part in _MARK_RUN.split(text)])


def fold(text: str) -> str:
    """Lower case, half width and simplified script, with as many characters as `compose(text)`."""
    if text.isascii():
        return text.lower()
    if _MAY_NARROW.search(text):
        text = _MAY_NARROW.sub(_narrow_match, compose(text))
    return _simplify(text) if _traditional_finder()(text) else text


def cut(folded: str, unit: Unit = "word") -> list[str]:
    """The tokens of text that is already folded."""
    if unit not in UNITS:
        raise ValueError(f"unit must be 'word' or 'char', not {unit!r}")
    if folded.isascii():
        return _ASCII_PIECE.findall(folded)
    split = _word_cutter() if unit == "word" else list
    if _IS_PLAIN_CHINESE(folded):
        return [token for token in split(folded) if token != " "] if " " in folded else split(folded)
    tokens: list[str] = []
    for piece in _PIECE.findall(folded):
        if len(piece) > 1 and is_han(piece):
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


def respellings(text: str, folded: str, tokens: list[str]) -> list[tuple[str, str]]:
    """Each word or custom emoji that was typed another way, with that spelling.

    Punctuation has no spellings: its width follows the words around it.
    """
    if text.replace("，", ",").replace("？", "?").replace("！", "!") == folded:
        return []
    pairs = zip(tokens, spellings(text, folded, tokens), strict=True)
    return [(token, typed) for token, typed in pairs if token != typed and (is_word(token) or is_emoji(token))]


def characters(token: str) -> list[str]:
    """What a token becomes when the unit is "char"."""
    return list(token) if is_han(token) else [token]


def in_characters(tokens: Iterable[str]) -> list[str]:
    return [unit for token in tokens for unit in characters(token)]


def is_han(token: str) -> bool:
    """By its first character. Comparing is several times as fast as a pattern."""
    return "\u4e00" <= token < "\ua000" or "\u3400" <= token < "\u4dc0" or "\U00020000" <= token < "\U00040000"


def is_spaced(token: str) -> bool:
    """Whether this is a word or number of a script that puts spaces between words."""
    return not is_han(token) and _IS_WORD(token) is not None


def is_emoji(token: str) -> bool:
    return _IS_EMOJI(token) is not None


def is_word(token: str) -> bool:
    """Whether this is a word or number in any script, rather than punctuation or an emoji."""
    return is_han(token) or (token[:1].isalnum() and not is_emoji(token))


def _wide_places(tokens: list[str]) -> list[bool]:
    """Where a mark is full width: in a clause that holds Chinese, or just before a Chinese word."""
    scripts = [bool(_TAKES_WIDE_MARKS(token)) if token[:1].isalpha() else None for token in tokens]
    wide, chinese, clause_over = [], False, True
    for token, script in zip(tokens, scripts, strict=True):
        if script is not None:
            chinese, clause_over = script or (chinese and not clause_over), False
        clause_over |= token in _CLAUSE_ENDS
        wide.append(chinese)
    return [here or bool(following) for here, following in zip(wide, [*scripts, None][1:], strict=True)]


def _needs_space(previous: str, token: str, *, wide: bool) -> bool:
    if is_spaced(previous) and is_spaced(token):
        return True
    if wide or _IS_UNSPACED(previous) or _IS_UNSPACED(token):
        return False
    repeated_symbol = previous == token and not is_word(token)
    emoji_run = is_emoji(previous) and is_emoji(token)
    return not (previous[:1] in _JOINS_RIGHT or token[:1] in _JOINS_LEFT or repeated_symbol or emoji_run)


def detokenize(tokens: Iterable[str], after: str = "") -> str:
    """Join tokens as people type them: spaces between English words, full-width marks in Chinese.

    With `after`, the result is what to append to that text.
    """
    typed = _PIECE.findall(after[-_LOOK_BACK:])
    everything = [*typed, *filter(None, tokens)]
    parts: list[str] = []
    brackets: list[str] = []
    quotes: set[str] = set()
    previous, glued = "", True
    for index, (token, wide) in enumerate(zip(everything, _wide_places(everything), strict=True)):
        if token == ")" and brackets:
            token = "）" if brackets[-1] == "（" else ")"
        elif wide and index >= len(typed):
            token = _FULL_WIDTH.get(token, token)
        if token in ("(", "（"):
            brackets.append(token)
        elif token in (")", "）"):
            del brackets[-1:]
        # A lone apostrophe with no partner ahead ends a word, as in "the kids' room".
        closes = token in quotes or (token == "'" and token not in everything[index + 1 : index + 30])
        if index >= len(typed):
            glued |= index == len(typed) and after[-1:].isspace()
            parts.append(" " + token if not (glued or closes) and _needs_space(previous, token, wide=wide) else token)
        if token in _QUOTES:
            quotes = quotes - {token} if closes else quotes | {token}
        previous, glued = token, token in quotes
    return "".join(parts)
