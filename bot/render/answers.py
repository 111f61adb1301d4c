"""/continue, /next, /compare and /stats as text. Each stays within a Discord message, whatever was typed."""

import math
from typing import TYPE_CHECKING

from bot.i18n import _, ngettext
from bot.render.numbers import gauge, large, one_in, superscript
from bot.render.styles import Style

if TYPE_CHECKING:
    from bot.language.comparison import Candidate, Comparison
    from bot.language.continuation import Continuation
    from bot.language.statistics import Statistics
    from bot.language.suggestion import Suggestions

LONGEST_PROMPT = 1500  # characters once escaped; a longer one is shown without its beginning
_ALWAYS_LISTED, _LONG_SHOT = 5, 0.01  # further down /next, a word never seen here needs that chance


def background_note(messages: int) -> str:
    if not messages:
        return _("This server has taught me nothing yet, so this rests on background text.")
    return ngettext(
        "This rests mostly on background text; this server has taught me {count:,} message.",
        "This rests mostly on background text; this server has taught me {count:,} messages.",
        messages,
    ).format(count=messages)


def usage(messages: int, speakers: int | None) -> str:
    if not messages:
        return _("never said here")
    said = ngettext("{count:,} message", "{count:,} messages", messages).format(count=messages)
    if not speakers:
        return said
    return f"{said} · " + ngettext("{count:,} speaker", "{count:,} speakers", speakers).format(count=speakers)


def continuation(answer: "Continuation", style: Style) -> str:
    prompt = answer.prompt
    while style.markdown and style.size(style.text(prompt)) > LONGEST_PROMPT:
        prompt = "…" + prompt[len(prompt) // 8 :]
    lines = [style.marked(prompt + answer.added, len(prompt), len(prompt + answer.added))]
    context = style.text(answer.context, 30)
    if answer.guess and context:
        lines.append(style.note(_("A guess: I have only seen what follows “{words}”.").format(words=context)))
    elif answer.guess:
        lines.append(style.note(_("A guess: I have never seen what follows these words.")))
    elif answer.backed_off:
        lines.append(style.note(_("Going on from “{words}”.").format(words=context)))
    if answer.on_background:
        lines.append(style.note(background_note(answer.messages)))
    return "\n".join(lines)


def suggestions(answer: "Suggestions", style: Style) -> str:
    prompt = answer.prompt if len(answer.prompt) <= 40 else "…" + answer.prompt[-39:]
    lines = [style.bold(_("After “{text}”").format(text=style.text(prompt)))]
    for rank, suggestion in enumerate(answer.suggestions):
        if rank >= _ALWAYS_LISTED and not suggestion.count and suggestion.probability < _LONG_SHOT:
            continue
        chance = gauge(suggestion.probability / answer.suggestions[0].probability, suggestion.probability)
        count = f" ×{suggestion.count:,}" if suggestion.count else ""
        lines.append(f"{style.fixed(chance)} {style.text(suggestion.text.strip(), 60)}{count}")
    if not answer.suggestions:
        lines.append(_("Nothing fit to say follows that text: try other words."))
    if answer.context and any(suggestion.count for suggestion in answer.suggestions):
        note = _("×N: times that it followed “{words}” on this server.")
        lines.append(style.note(note.format(words=style.text(answer.context, 30))))
    if answer.on_background:
        lines.append(style.note(background_note(answer.messages)))
    return "\n".join(lines)


def comparison(answer: "Comparison", style: Style) -> str:
    best = answer.candidates[answer.best]
    headline = {
        "clear": _("“{text}” is clearly more common."),
        "likely": _("“{text}” is probably more common."),
        "close": _("It is close, with “{text}” just ahead."),
    }[answer.verdict]
    if answer.evidence == "none":
        headline = _("It is a tie.")
    lines = [style.bold(headline.format(text=style.text(best.text, 60))), _evidence(answer), ""]
    for candidate in answer.candidates:
        shown = _candidate(candidate, style, mark=answer.share_words)
        odds = _("chance as a phrase: {chance}")
        if answer.length_adjusted:
            odds = _("chance as a phrase: {chance} ({adjusted} at equal length)")
        odds = odds.format(chance=one_in(candidate.log10), adjusted=one_in(candidate.adjusted))
        figures = f"{usage(candidate.count, candidate.speakers)} · {odds}"
        lines += [f"{'●' if candidate is best else '○'} {shown}", style.detail(figures)]
    if answer.on_background:
        lines += ["", style.note(background_note(answer.messages))]
    return "\n".join(lines)


def _candidate(candidate: "Candidate", style: Style, *, mark: bool) -> str:
    """Cut down to the part around where it differs."""
    (begin, end), text = candidate.differs, candidate.text
    if (skipped := min(begin - 20, len(text) - 70)) > 1:
        text, begin, end = "…" + text[skipped:], begin - skipped + 1, end - skipped + 1
    if len(text) > 72:
        text = text[:71] + "…"
    return style.marked(text, begin, end, brackets=True) if mark else style.text(text)


def _evidence(answer: "Comparison") -> str:
    best, second = answer.candidates[answer.best], answer.candidates[answer.runner_up]
    if answer.evidence == "counts" and best.count > second.count:
        return _("Messages here that contain it: {best:,} against {second:,}.").format(
            best=best.count, second=second.count
        )
    if answer.evidence == "counts":
        return _("More people here say it; one person's repeats count for little.")
    if answer.evidence == "spelling":
        return _("They are the same words, and this is the more usual way to type them.")
    if answer.evidence == "none":
        return _("Neither the counts nor the model can tell them apart.")
    if answer.length_adjusted:
        text = _("Counts cannot decide, so this is an estimate: {times} times as likely, for its length.")
    else:
        text = _("Counts cannot decide, so this is an estimate: {times} times as likely.")
    return text.format(times=large(answer.margin))


def statistics(answer: "Statistics", style: Style) -> str:
    if not answer.messages:
        lines = [style.bold(_("This server has taught me nothing yet."))]
    else:
        size = (
            _("{tokens:,} words in all, {vocabulary:,} of them different (V).")
            if answer.unit == "word"
            else _("{tokens:,} characters in all, {vocabulary:,} of them different (V).")
        )
        lines = [
            style.bold(usage(answer.messages, answer.speakers)),
            size.format(tokens=answer.tokens, vocabulary=answer.vocabulary),
            "",
            _("An n-gram is a run of n of them. I store only those that occur:"),
        ]
        for order in answer.orders:
            cells = f"= {order.possible:,}" if order.possible < 10**6 else f"≈ {large(math.log10(order.possible))}"
            row = _("{order}-grams: {stored:,} stored of {possible} possible")
            possible = f"V{superscript(order.order)} {cells}"
            lines.append(row.format(order=order.order, stored=order.stored, possible=possible))
    lines.append(style.note(_("Background text: {count:,} lines.").format(count=answer.background_lines)))
    return "\n".join(lines)
