"""How each front end shows emphasis, and how it keeps people's text from acting as markup."""

import re
from dataclasses import dataclass

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAK = re.compile("[\t-\r\x85\u2028\u2029]")
_MARKUP = re.compile(
    r"(?P<emoji><a?:\w{1,32}:\d{1,20}>)|[\\*_~`|\[\]<]|(?P<link>:(?=//)|\.(?=gg/|gift/|new/|com/invite)|@(?=everyone|here))"
    r"|^[>#+-]|(?P<item>^\d+)\.(?= )",
    re.IGNORECASE,
)


def printable(text: str) -> str:
    """Without control characters and direction overrides. Line feeds and tabs stay."""
    return _CONTROL.sub("\ufffd", text)


def _defused(match: re.Match[str]) -> str:
    if match["emoji"]:
        return match[0]
    if match["link"]:
        return match[0] + "\u200b"
    return f"{match['item']}\\." if match["item"] else "\\" + match[0]


@dataclass(frozen=True)
class Style:
    markdown: bool

    def text(self, typed: str, limit: int | None = None) -> str:
        """Someone's text on one line, shown as typed: no markup, mention or link works in it."""
        line = printable(_BREAK.sub(" ", typed))
        if limit is not None and len(line) > limit:
            line = line[: limit - 1] + "…"
        return _MARKUP.sub(_defused, line) if self.markdown else line

    def bold(self, shown: str) -> str:
        core = shown.strip()
        return shown.replace(core, f"**{core}**", 1) if self.markdown and core else shown

    def marked(self, typed: str, begin: int, end: int, *, brackets: bool = False) -> str:
        """Someone's text with a span in bold. Where there is no bold, `brackets` sets the span off instead."""
        if not self.markdown:
            span = typed[begin:end]
            return self.text(typed[:begin] + (f"[{span}]" if brackets and span else span) + typed[end:])
        before, span, after = (self.text(part) for part in (typed[:begin], typed[begin:end], typed[end:]))
        return before + self.bold(span) + after

    def size(self, shown: str) -> int:
        """In UTF-16 units, the stricter way to count towards Discord's limits."""
        return len(shown.encode("utf-16-le")) // 2

    def detail(self, shown: str) -> str:
        """A line that belongs to the one above."""
        return f"-# {shown}" if self.markdown else f"  {shown}"

    def note(self, shown: str) -> str:
        """A line of small print."""
        return f"-# {shown}" if self.markdown else f"({shown})"

    def fixed(self, own_text: str) -> str:
        """Fixed width, for bars and figures. Never for people's text."""
        return f"`{own_text}`" if self.markdown else own_text


DISCORD = Style(markdown=True)
TERMINAL = Style(markdown=False)
