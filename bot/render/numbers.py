"""Numbers as people read them, from one in three to one in 10^300."""

import math

from bot.i18n import _, language

LEAST_PERCENT = 0.001

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_BAR_WIDTH = 10
# The powers of ten that are said in words. Chinese counts in ten thousands.
_FIRST_NAMED = {"en": 6, "zh_CN": 4, "zh_TW": 4}
_FIRST_UNNAMED = 12


def large(log10: float) -> str:
    """10 to that power, to two figures: 8,100, then 670 million or 6.7亿, then 4.9×10¹³."""
    mantissa, _e, carry = f"{10 ** (log10 % 1):.1e}".partition("e")
    exponent = math.floor(log10) + int(carry)
    if exponent >= _FIRST_UNNAMED:
        return f"{mantissa}×10{superscript(exponent)}"
    value = float(f"{mantissa}e{exponent}")
    if exponent < _FIRST_NAMED[language()]:
        return f"{value:,g}"
    from babel.numbers import format_compact_decimal

    return format_compact_decimal(value, format_type="long", locale=language(), fraction_digits=1)


def superscript(number: int) -> str:
    return str(number).translate(_SUPERSCRIPT)


def one_in(log10: float) -> str:
    return _("1 in {number}").format(number=large(-log10))


def percent(probability: float) -> str:
    """Never 0.00%: a small chance reads as "1 in N"."""
    if probability <= 0:
        return "0"
    if probability < LEAST_PERCENT:
        return one_in(math.log10(probability))
    return f"{probability:.0%}" if probability >= 0.095 else f"{probability:.1%}"


def gauge(share: float, probability: float) -> str:
    """A bar and a percentage, always of one width, so that rows line up."""
    return f"{_bar(share)} {percent(probability) if probability >= LEAST_PERCENT else '<0.1%':>5}"


def _bar(share: float) -> str:
    filled = min(max(round(share * _BAR_WIDTH), share > 0), _BAR_WIDTH)
    return "█" * filled + "░" * (_BAR_WIDTH - filled)
