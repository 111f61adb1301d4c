"""Reading a continuation back from the reply that shows it, so that its buttons need no stored text."""

import re

from bot.render.styles import DISCORD

_PARTS = re.compile(r"((?:\\.|[^\\*])*+)\*\*((?:\\.|[^\\*])*+)\*\*")  # every other asterisk is escaped
_ESCAPED = re.compile(r"\\(.)")
_BREAK = "\u200b"  # what Style.text puts inside a link or @everyone
_LOOK_AHEAD = 16


def trailing_spaces(prompt: str) -> int:
    """A reply does not tell whether a space before the bold part was typed or added."""
    return len(prompt) - len(prompt.rstrip())


def read_back(content: str, spaces: int) -> tuple[str, str] | None:
    """The prompt and what was added to it. `spaces` is the prompt's `trailing_spaces`."""
    if not (parts := _PARTS.match(content)):
        return None
    before, bold = map(_typed, parts.groups())
    end = len(before.rstrip()) + spaces
    return before[:end], before[end:] + bold


def _typed(shown: str) -> str:
    text = _ESCAPED.sub(r"\1", shown)

    def unless_inserted(match: re.Match[str]) -> str:
        without = match[1] + text[match.end() : match.end() + _LOOK_AHEAD]
        return match[1] if DISCORD.text(without)[1:2] == _BREAK else match[0]

    return re.sub(f"([^{_BREAK}]){_BREAK}(?!{_BREAK})", unless_inserted, text)
