"""What an import did or would do, in words, for the terminal and for Discord."""

from bot.i18n import _, ngettext
from bot.importers.entries import Format
from bot.render.styles import Style
from bot.service.importing import Summary


def _counted(text: str, count: int) -> str:
    return text.format(count=f"{count:,}")


def describe(summary: Summary, style: Style, *, is_preview: bool) -> str:
    count, skipped = summary.learned, sum(summary.skipped.values())
    if is_preview:
        first = ngettext("{count} message would be learned.", "{count} messages would be learned.", count)
    else:
        first = ngettext("Learned {count} message.", "Learned {count} messages.", count)
    lines = [style.bold(_counted(first, count)), _("Format: {formats}").format(formats=", ".join(summary.formats))]
    if skipped:
        lines.append(_counted(_("Skipped: {count}"), skipped))
        lines += [f"- {skip.reason} ({number:,})" for skip, number in summary.skipped.items()]
    if summary.sample:
        lines += ["", _("Sample:")]
        lines += [f"- {style.text(text, 100)}" for text in summary.sample]
    return "\n".join([*lines, *map(style.note, notes(summary))])


def notes(summary: Summary) -> list[str]:
    """What could not be read or told apart."""
    found = []
    if summary.ignored_files:
        found.append(
            _counted(_("Files left out as not text, CSV or JSON by their names: {count}."), summary.ignored_files)
        )
    if summary.ambiguous_dates:
        text = _(
            "Messages kept without a time, since a date such as 01/02/2024 can be read two ways: {count}. "
            "To keep it, import them with --dates day-first or --dates month-first."
        )
        found.append(_counted(text, summary.ambiguous_dates))
    if summary.unreadable_dates:
        text = _("Messages kept without a time, since their date cannot be read: {count}.")
        found.append(_counted(text, summary.unreadable_dates))
    if {Format.DISCORD_CSV, Format.DISCORD_TXT} & set(summary.formats):
        found.append(_("Discord's CSV and TXT exports do not mark bots, so their messages are learned too. JSON does."))
    if Format.DISCORD_TXT in summary.formats:
        found.append(
            _("A TXT export has no message ids: what was also learned from Discord or other formats counts twice.")
        )
    return found


def consent(summary: Summary) -> str:
    """What a person must know before importing into a Discord server."""
    warning = _(
        "Answers can show imported text to every member of the server, so all of them must be allowed to read it."
    )
    if not summary.without_member:
        return f"{warning}\n{_('Messages of members who opted out are left out.')}"
    text = ngettext(
        "{count} message names no Discord member, so opt-outs and erasures cannot be matched to it.",
        "{count} messages name no Discord member, so opt-outs and erasures cannot be matched to them.",
        summary.without_member,
    )
    return f"{warning}\n{_counted(text, summary.without_member)}"
