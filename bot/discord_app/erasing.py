"""The words that go with every erasure: the question before it, and what went and what stays."""

from bot.i18n import _, ngettext
from bot.render.styles import DISCORD


def question(count: int) -> str:
    text = ngettext(
        "This erases {count} message from my memory, and cannot be undone.",
        "This erases {count} messages from my memory, and cannot be undone.",
        count,
    )
    return text.format(count=f"{count:,}")


def receipt(count: int, *notes: str) -> str:
    went = ngettext(
        "Erased {count} message from my answers and from my files.",
        "Erased {count} messages from my answers and from my files.",
        count,
    )
    stays = _(
        "What stays: the messages on Discord itself, replies that I have already posted, "
        "any backup that the operator made, and the ids that keep erased text from coming back."
    )
    return "\n".join([DISCORD.bold(went.format(count=f"{count:,}")), *notes, "", stays])


def unmatched_imports() -> str:
    return _("Imported text that carries no Discord account cannot be matched: a moderator can erase it by phrase.")
