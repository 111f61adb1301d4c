"""/trend and /top as text. Each stays within a Discord message, whatever was typed."""

import asyncio
import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from bot.i18n import _, language, ngettext
from bot.render.answers import usage
from bot.render.styles import TERMINAL, Style

if TYPE_CHECKING:
    from bot.language.catchphrases import Catchphrases
    from bot.language.trends import Series, Step, Trend

_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_LEVELS = "▁▂▃▄▅▆▇█"
_LONGEST_ALT_TEXT = 1024


class Picture(NamedTuple):
    png: bytes
    alt_text: str


async def picture(answer: "Trend") -> Picture | None:
    """The chart, drawn in a worker thread. None if there is nothing to draw, and then `trend` says why."""
    if all(series.peak is None for series in answer.series):
        return None

    def draw() -> Picture:
        from bot.render.chart import chart  # only now, so that an idle bot has not loaded Pillow

        return Picture(chart(answer), alt_text(answer))

    return await asyncio.to_thread(draw)


def trend(answer: "Trend", style: Style, *, with_picture: bool = False) -> str:
    """Without the picture, each phrase gets a line of small bars."""
    if not answer.messages:
        return _("This server has taught me nothing yet.")
    has_heading = answer.buckets and not with_picture  # the chart has its own
    lines = [style.bold(title(answer.step)), style.detail(span(answer))] if has_heading else []
    has_bars = not with_picture and any(bucket.messages and not bucket.thin for bucket in answer.buckets)
    barred = [series for series in answer.series if has_bars and series.peak is not None]
    for series in answer.series:
        lines.append(f"{style.bold(_phrase(series.text, style, 100))} · {usage(series.count, series.speakers)}")
        if series in barred:
            lines.append(style.fixed(_bars(answer, series)))
        if series.peak is not None:
            lines.append(style.detail(_peak(answer, series, series.peak)))
    if barred and any(bucket.thin or not bucket.messages for bucket in answer.buckets):
        lines.append(style.note(_("A dot marks a time with too few messages to tell.")))
    if answer.undated == answer.messages:
        lines.append(_("No message here has a date, so there is no chart. Plain text files carry no dates."))
    elif answer.undated:
        lines.append(style.note(_undated(answer.undated)))
    if answer.strays:
        note = ngettext(
            "{count:,} message is dated far from the rest or in the future, and is not charted.",
            "{count:,} messages are dated far from the rest or in the future, and are not charted.",
            answer.strays,
        )
        lines.append(style.note(note.format(count=answer.strays)))
    return "\n".join(lines)


def alt_text(answer: "Trend") -> str:
    lines = [_("Line chart: {title}, {span}.").format(title=title(answer.step), span=span(answer))]
    for series in answer.series:
        line = f"{_phrase(label(series.text), TERMINAL, 50)} · {usage(series.count, None)}"
        lines.append(line if series.peak is None else f"{line} · {_peak(answer, series, series.peak)}")
    return "\n".join(lines)[:_LONGEST_ALT_TEXT]


def top(answer: "Catchphrases", style: Style) -> str:
    if answer.days is None:
        heading = _("Catchphrases of all time")
    else:
        heading = ngettext("Catchphrases of the last day", "Catchphrases of the last {days} days", answer.days)
    lines = [style.bold(heading.format(days=answer.days))]
    for rank, phrase in enumerate(answer.phrases, 1):
        lines.append(f"{rank}. {style.bold(_phrase(phrase.text, style, 90))} · {usage(phrase.count, phrase.speakers)}")
    if answer.phrases:
        note = _("Said far more often here than in ordinary chat. Messages read: {count:,}.")
        lines.append(style.note(note.format(count=answer.messages)))
    elif answer.messages:
        lines.append(_("Nothing stands out yet: a catchphrase needs several uses, by more than one person."))
    elif answer.days is None:
        lines.append(_("This server has taught me nothing yet."))
    else:
        lines.append(_("I have learned no message from that period: try a longer one."))
    if answer.undated:
        lines.append(style.note(_undated(answer.undated)))
    return "\n".join(lines)


def title(step: "Step") -> str:
    return {
        "hour": _("Share of messages, by hour (UTC)"),
        "6 hours": _("Share of messages, every 6 hours (UTC)"),
        "day": _("Share of messages, by day (UTC)"),
        "week": _("Share of messages, by week"),
        "month": _("Share of messages, by month"),
        "quarter": _("Share of messages, by quarter"),
        "year": _("Share of messages, by year"),
    }[step]


def span(answer: "Trend") -> str:
    first, last = (when(answer.buckets[end].start, answer.step) for end in (0, -1))
    return first if first == last else _("{first} to {last}").format(first=first, last=last)


def when(start: int, step: "Step", *, short: bool = False) -> str:
    """The name of a bucket, in the reader's language. A short one leaves out the year if it names a day."""
    from babel.dates import format_skeleton

    moment = datetime.fromtimestamp(start / 1000, UTC)
    by_day = "MMMd" if short else "yMMMd"
    skeleton = {"month": "yMMM", "quarter": "yQQQ", "year": "y"}.get(step, by_day)
    date = format_skeleton(skeleton, moment, locale=language())
    return f"{date} {moment:%H:%M}" if step in ("hour", "6 hours") else date


def label(text: str) -> str:
    """For places that cannot show a custom emoji: it goes by its name."""
    return TERMINAL.text(_CUSTOM_EMOJI.sub(r"\1", text))


def share(value: float) -> str:
    """To two figures, with no exponent."""
    return f"{float(f'{value * 100:.2g}'):f}".rstrip("0").rstrip(".") + "%"


def _phrase(text: str, style: Style, room: int) -> str:
    """Cut to fit once it is escaped, and never inside a custom emoji."""
    if not style.markdown or style.size(style.text(text)) > room:
        text = label(text)
    limit = room
    while style.size(shown := style.text(text, limit)) > room:
        limit -= 1
    return shown


def _peak(answer: "Trend", series: "Series", peak: int) -> str:
    bucket = answer.buckets[peak]
    figures = _("Peak: {share} ({count:,} of {messages:,}), {date}")
    if answer.step == "week":
        figures = _("Peak: {share} ({count:,} of {messages:,}), week of {date}")
    count, date = series.counts[peak], when(bucket.start, answer.step)
    return figures.format(share=share(count / bucket.messages), count=count, messages=bucket.messages, date=date)


def ceiling(answer: "Trend") -> float:
    """The highest share that a scale must hold. A thin bucket sets it only if no other holds a phrase."""
    peaks = [(not answer.buckets[s.peak].thin, s.shares[s.peak] or 0) for s in answer.series if s.peak is not None]
    return max(peaks)[1]


def _bars(answer: "Trend", series: "Series") -> str:
    """All phrases share one scale, on which the lowest bar means none."""
    highest = ceiling(answer)
    return "".join(
        "·" if value is None or bucket.thin else _LEVELS[max(round(value / highest * (len(_LEVELS) - 1)), value > 0)]
        for bucket, value in zip(answer.buckets, series.shares, strict=True)
    )


def _undated(count: int) -> str:
    return ngettext(
        "{count:,} message has no date, so it belongs to no period.",
        "{count:,} messages have no date, so they belong to no period.",
        count,
    ).format(count=count)
