"""How each front end shows emphasis, and how it keeps people's text from acting as markup."""

import re
from dataclasses import dataclass

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(
    r"(?P<emoji><a?:\w{1,32}:\d{1,20}>)|[\\*_~`|\[\]<]|(?P<link>:(?=//)|\.(?=gg/|com/invite)|@(?=everyone|here))"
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
        line = printable(re.sub(r"\s", " ", typed))
        if limit is not None and len(line) > limit:
            line = line[: limit - 1] + "…"
        return _MARKUP.sub(_defused, line) if self.markdown else line

    def bold(self, shown: str) -> str:
        core = shown.strip()
        return shown.replace(core, f"**{core}**", 1) if self.markdown and core else shown

    def note(self, shown: str) -> str:
        """A line of small print."""
        return f"-# {shown}" if self.markdown else f"({shown})"

    def fixed(self, own_text: str) -> str:
        """Fixed width, for bars and figures. Never for people's text."""
        return f"`{own_text}`" if self.markdown else own_text


DISCORD = Style(markdown=True)
TERMINAL = Style(markdown=False)
