"""/prob as text that needs no maths."""

import math
from typing import TYPE_CHECKING

from bot.i18n import _, ngettext
from bot.render.answers import background_note
from bot.render.numbers import LEAST_PERCENT, gauge, one_in, percent
from bot.render.styles import Style

if TYPE_CHECKING:
    from bot.language.probability import Probability, ScoredToken

_ROWS = 14  # on Discord
_RAREST_SHOWN = 7  # a word's bar is empty at one in 10 to this power


def probability(answer: "Probability", style: Style) -> str:
    smoothed = answer.method == "smoothed"
    lines = [
        _("“{text}”").format(text=style.text(answer.text, 80)),
        *(_verdict if smoothed else _product)(answer, style),
        "",
    ]
    shown = _rows_to_show(answer, style)
    for at in shown:
        token = answer.tokens[at]
        lines.append((_word_row if smoothed else _fraction_row)(token, style))
    if hidden := len(answer.tokens) - len(shown):
        lines.append(ngettext("…and {count:,} more word.", "…and {count:,} more words.", hidden).format(count=hidden))
    if answer.on_background:
        lines.append(style.note(background_note(answer.messages)))
    elif not answer.messages:
        lines.append(style.note(_("This server has taught me nothing yet.")))
    return "\n".join(lines)


def _rows_to_show(answer: "Probability", style: Style) -> range:
    """All of them, or as many as fit around the word that matters most."""
    size = len(answer.tokens)
    if not style.markdown or size <= _ROWS:
        return range(size)
    focus = min(range(size), key=lambda at: answer.tokens[at].probability) if answer.never_seen else answer.surprising
    first = 0 if (focus or 0) < _ROWS else min((focus or 0) - _ROWS // 2, size - _ROWS)
    return range(first, first + _ROWS)


def _verdict(answer: "Probability", style: Style) -> list[str]:
    share = answer.percentile or 0
    if share >= 0.75:
        verdict = _("Very ordinary.")
    elif share >= 0.3:
        verdict = _("Ordinary.")
    else:
        verdict = _("Unusual.") if share >= 0.08 else _("Very unusual.")
    if share >= 0.5:
        rank = (
            _("Likelier than {share:.0%} of this server's messages of that length.")
            if answer.ranked_on_server
            else _("Likelier than {share:.0%} of everyday messages of that length.")
        )
    else:
        rank = (
            _("Rarer than {share:.0%} of this server's messages of that length.")
            if answer.ranked_on_server
            else _("Rarer than {share:.0%} of everyday messages of that length.")
        )
    lines = [
        f"{style.bold(verdict)} {rank.format(share=min(max(share, 1 - share), 0.99))}",
        _("The chance that a message begins like this: {chance}.").format(chance=one_in(answer.log10 or 0)),
    ]
    if answer.surprising is not None:
        word = style.text(answer.tokens[answer.surprising].text, 20)
        lines.append(_("The most surprising word: {word}").format(word=style.bold(word)))
    return lines


def _word_row(token: "ScoredToken", style: Style) -> str:
    if token.unknown:
        basis = _("unknown word")
    elif token.context:
        basis = ngettext("{count} word of context", "{count} words of context", token.context)
    else:
        basis = _("no context")
    log10 = math.log10(token.probability)
    chance = style.fixed(gauge(1 + log10 / _RAREST_SHOWN, token.probability))
    parts = [f"{chance} {style.bold(style.text(token.text, 20))}", basis.format(count=token.context)]
    return " · ".join(parts if token.probability >= LEAST_PERCENT else [*parts, one_in(log10)])


def _product(answer: "Probability", style: Style) -> list[str]:
    if answer.log10 is None:
        result = _("Probability 0: “{words}” was never seen here.").format(
            words=style.text(answer.never_seen or "", 60)
        )
    else:
        result = _("Probability: {chance}.").format(chance=one_in(answer.log10))
    if answer.method == "count":
        method = _("Count model, unsmoothed: each factor is n(text so far, word) / n(text so far).")
    elif answer.method == "1-gram":
        method = _("1-gram model, unsmoothed: each factor is n(word) / n(all words).")
    else:
        method = _("{method} model, unsmoothed: each factor is n(context, word) / n(context).")
    return [style.bold(result), style.note(method.format(method=answer.method))]


def _fraction_row(token: "ScoredToken", style: Style) -> str:
    seen, chances = token.fraction or (0, 0)
    value = f" = {percent(token.probability)}" if chances else ""
    return f"{style.bold(style.text(token.text, 20))} {style.fixed(f'{seen}/{chances}')}{value}"
