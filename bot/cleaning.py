"""A message's own words, without markup and without anything private.

Every pattern takes linear time: a repeat is bounded, stops at the next marker, or starts once in a run.
"""

import re
from collections.abc import Callable

GAP = "\0"  # stands where something was removed; importers put it in place of what they remove

# Most chat holds nothing that a later pattern looks for.
_NEEDS_WORK = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u200b\u2060\ufeff`*_|<\\@/~.0-9=+＠／．０-９Ａ-Ｚａ-ｚ-]")
_MARKED_START = re.compile(r"\s*+(?:[!！#$%&?;>^]|[a-z]!)")
_LONG_WORD = re.compile(r"[A-Za-z][A-Za-z]{19}")  # spelt so, the search skips quickly to a letter
_INVISIBLE = re.compile(r"[\u200b\u2060\ufeff]|\x1b\[[0-9;]{0,20}m")  # with a terminal's colours
_LINE_BREAK = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_PIECE_END = re.compile(r"[\x00-\x08\n\x0e-\x1f\x7f-\x9f]")

_COMMAND = re.compile(
    r"""\s*+(?![;=][a-z]\s*+\Z)                                    # not a face: ;p
            (?: (?:!!?|/) [^\W\d_][\w-]*+ (?:@\w++)?          # !play, /签到, /start@some_bot
              | ! \d[a-z]{2,}+ | [！／] [^\W\d_]{1,8}+          # !8ball, and ！签到 from a Chinese keyboard
              | (?:[$%&?.+=>~^-]|;;?|[a-z]!) [a-z][a-z0-9_-]*+  # .help, ;;play, t!rank, but not $HOME or .NET
            ) (?!\S)""",
    re.VERBOSE,
)
# As on Discord, whichever opens first wins.
_CODE_OR_SPOILER = re.compile(r"(\\[\\`])|```.*?(?:```|\Z)|``.+?``|`[^`]+`|\|\|.+?\|\|", re.DOTALL)
_QUOTE = re.compile(r"^ *+(?:>>> (?s:.*)|> .*|>$)", re.MULTILINE)
_LINE_MARK = re.compile(r"^ *+(?:(?:\#{1,3}|-\#|[-*](?! [-*])|\d{1,2}\.) ++(?=\S))++", re.MULTILINE)
_MASKED_LINK = re.compile(r"\[([^\[\]\n]*+)\]\(<?https?://(?:[^\s()\[]|\([^\s()\[]*+\))*+\)", re.IGNORECASE)
# Marks inside a word or a face stay: 2*3*4, f**k, snake_case, ^_^.
_EMPHASIS = re.compile(
    r"""(?<![A-Za-z0-9*\\]) (\*{1,3}) (?![_.^-]++\*) ([^\s*][^*]*+) (?<![\s\\]) \1
      | (?<![A-Za-z0-9_\\:]) (__) ([^\s_][^_]*+) __ (?![A-Za-z0-9])
      | (?<![\w\\:]) (_) ([^\W_][^_\n]*+) (?<![\s\\]) _ (?![^\W_])
      | (?<![~\\]) (~~) ([^\s~][^~]*+) ~~ (?!~)""",
    re.VERBOSE,
)
_NESTED_EMPHASIS = 3
_ESCAPE = re.compile(r"(?<!¯)\\([\\*_~`|>#\[\]-])")

_NARROW = {ord(wide): ord(wide) - 0xFEE0 for wide in "＠．／：＋－＿"} | {
    code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()
}
_EMOJI = r"(?P<emoji><a?:\w{1,32}:\d{1,20}>)"  # matched first, so that its name and id stay
_REST_OF_LINK = r"[^\s\0<>，。！？；、（）【】「」“”]*+"
_LATIN = r"a-z0-9\u00c0-\u024f"
_ADDRESS = re.compile(
    rf"""{_EMOJI}
      | <(?: (?:@[!&]?|\#)\d++ | /[^<>:\n]{{1,100}}:\d++ | t:-?\d++(?::[a-z])? | (?:id|sound):[\w:-]++ )>
      | <? (?:https?|(?<![a-z])[a-z]{{2,12}}):// {_REST_OF_LINK} >?
      | (?<![{_LATIN}_.%+'-]) [{_LATIN}_.%+'-]++ @ [\w-]{{1,63}}+ (?:\.[{_LATIN}-]++)++
      | (?<![a-z0-9-]) (?: www\.[a-z0-9] {_REST_OF_LINK}
          | (?:[a-z0-9-]{{1,63}}+\.){{1,6}}
            (?: [a-z]{{2,12}}(?=/[a-z0-9]) | (?:com|net|org|edu|gov|cn|tw|hk|uk|jp|ru|io|gg|tv|cc|dev|app|xyz|info)
                (?![a-z0-9]) (?:\.[a-z]{{2}}(?![a-z0-9]))? )
            (?::\d++)? (?:/{_REST_OF_LINK}|\?\w++={_REST_OF_LINK})?
          | (?<!\.) \d{{1,3}}(?:\.\d{{1,3}}){{3}} (?!\.?\d) (?::\d++)? (?:/{_REST_OF_LINK})? )
      | @(?:everyone|here)
      | (?<![a-z0-9]) @ (?: _*+[a-z][{_LATIN}_]*+(?:[.-][{_LATIN}_]++)*+ | [^\W\d_][\w·-]*+ ) (?:\#\d{{4}})?""",
    re.VERBOSE | re.IGNORECASE,
)
_LONG_RUN = re.compile(rf"{_EMOJI}|[A-Za-z0-9_+/=.-]{{20,}}+")
_KEY_PREFIX = re.compile(r"(?<![A-Za-z])(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|mfa\.|AKIA|AIza|eyJ)")
_KIND_CHANGE = re.compile(r"[a-z][A-Z](?![a-z]{2})|[A-Za-z][0-9]|[0-9][A-Za-z]")
_NUMBER = re.compile(
    rf"""{_EMOJI} | (?<![0-9]) (?:
        \(? \+ [0-9] (?:[ ().-]{{0,2}}[0-9]){{7,14}}                         # +86 138 1234 5678
      | (?P<date> (?:[0-9]{{4}}[./-][0-9]{{1,2}}[./-][0-9]{{1,2}} | [0-9]{{1,2}}[./-][0-9]{{1,2}}[./-][0-9]{{4}}) )
      | [0-9]{{4}} (?:[ -][0-9]{{4}}){{3}}                                   # a card
      | (?:1[ -])? (?:\([0-9]{{2,4}}\)[ ]?|[0-9]{{3}}[ .-]) [0-9]{{3,4}} [ .-] [0-9]{{4}}
      | (?<![.:,]) \(? 0 [1-9] (?:[ )-]{{0,2}}[0-9]){{7,10}}                 # with a trunk prefix: 010-1234 5678
      | (?P<bare> (?<![0-9]\.) (?<![$¥￥€£]) (?:[0-9]{{7,}}+[Xx]?|[0-9]{{3,4}}-[0-9]{{4}}) (?![元块塊円]|\.[0-9]) )
    ) (?![0-9])""",
    re.VERBOSE,
)
# Digits that are no phone or account number: 2333333, 1500000, 20240131, 500-1000, 2023-2024.
_HARMLESS_NUMBER = re.compile(
    r"\d?(\d)\1+|\d{1,4}0{4,5}|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d|\d+0-\d+0|[12]\d{3}-(?:1\d|20)\d\d"
)
_LEFTOVER = re.compile(r"\A(?:[,，、:：;；] ?(?=\w)|[\s,，、:：;；.。()（）<>\[\]\"“”*_~]++\Z)")


def clean(text: str) -> list[str]:
    """The pieces to learn, as typed. A line break or a removed part ends a piece."""
    if not (_NEEDS_WORK.search(text) or _MARKED_START.match(text) or _LONG_WORD.search(text)):
        piece = " ".join(text.split())
        return [piece] if piece else []
    text = _LINE_BREAK.sub("\n", _INVISIBLE.sub("", text))
    if _COMMAND.match(text):
        return []
    text = _without_private(_without_markup(text))
    pieces = [" ".join(piece.split()) for piece in _PIECE_END.split(text)]
    if GAP in text:
        pieces = [_LEFTOVER.sub("", piece) for piece in pieces]
    return [piece for piece in pieces if piece]


def _without_markup(text: str) -> str:
    if "`" in text or "||" in text:
        text = _CODE_OR_SPOILER.sub(lambda match: match[1] or GAP, text)
    if ">" in text:
        text = _QUOTE.sub("", text)
    text = _LINE_MARK.sub("", text)
    if "](" in text:
        text = _MASKED_LINK.sub(lambda match: match[1] + GAP, text)
    if "*" in text or "_" in text or "~~" in text:
        for _depth in range(_NESTED_EMPHASIS):
            text = _EMPHASIS.sub(lambda match: match[match.lastindex or 0], text)
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _without_private(text: str) -> str:
    """Patterns read a half-width copy, so that full-width digits and letters hide nothing."""
    narrow = text.translate(_NARROW) if _WIDE(text) else text
    for is_possible, pattern, is_private in _SEARCHES:
        if is_possible(narrow) and (
            spans := [m.span() for m in pattern.finditer(narrow) if not m["emoji"] and is_private(m)]
        ):
            text, narrow = _cut_out(text, spans), _cut_out(narrow, spans)
    return text


def _cut_out(text: str, spans: list[tuple[int, int]]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return GAP.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _is_secret(match: re.Match[str]) -> bool:
    """An access token has a known prefix, or jumps between cases and digits as no word does."""
    run = match[0]
    return bool(_KEY_PREFIX.search(run)) or len(_KIND_CHANGE.findall(run)) >= min(max(4, len(run) // 8), 6)


def _is_phone_or_account(match: re.Match[str]) -> bool:
    return not match["date"] and not (match["bare"] and _HARMLESS_NUMBER.fullmatch(match[0]))


_WIDE = re.compile(f"[{''.join(map(chr, _NARROW))}]").search
# A quick test that spares most text the search, the search, and whether what it found must go.
_SEARCHES: tuple[tuple[Callable[[str], object], re.Pattern[str], Callable[[re.Match[str]], bool]], ...] = (
    (re.compile(r"[<@]|://|\.[A-Za-z0-9]").search, _ADDRESS, bool),
    (re.compile(r"[A-Za-z0-9_+/=.-]{20}").search, _LONG_RUN, _is_secret),
    (re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){6}").search, _NUMBER, _is_phone_or_account),
)
