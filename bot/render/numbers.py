"""Numbers as people read them, from one in three to one in 10^300."""

import math

from bot.i18n import _

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_BAR_WIDTH = 10


def large(log10: float) -> str:
    """10 to that power, to two figures."""
    if log10 < 9:
        value = float(f"{10**log10:.2g}")
        return f"{value:,.0f}" if value >= 10 else f"{value:g}"
    mantissa, _e, carry = f"{10 ** (log10 % 1):.1e}".partition("e")
    return f"{mantissa}×10{str(math.floor(log10) + int(carry)).translate(_SUPERSCRIPT)}"


def one_in(log10: float) -> str:
    return _("1 in {number}").format(number=large(-log10))


def percent(probability: float) -> str:
    """Never 0.00%: a small chance reads as "1 in N"."""
    if probability <= 0:
        return "0"
    if probability < 0.001:
        return one_in(math.log10(probability))
    return f"{probability:.0%}" if probability >= 0.095 else f"{probability:.1%}"


def bar(share: float) -> str:
    filled = min(max(round(share * _BAR_WIDTH), share > 0), _BAR_WIDTH)
    return "█" * filled + "░" * (_BAR_WIDTH - filled)
