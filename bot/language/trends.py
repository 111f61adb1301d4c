"""How often phrases were used over time, as a share of all messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bot.language.index import NO_TIME
from bot.language.knowledge import Knowledge
from bot.messages import DAY
from lm.compiled import Ints
from lm.text import compose, in_characters

Step = Literal["hour", "6 hours", "day", "week", "month", "quarter", "year"]

# Each as a numpy date unit, how many of them, and how far past numpy's origin (a Thursday) one begins.
_STEPS: dict[Step, tuple[str, int, int]] = {
    "hour": ("h", 1, 0),
    "6 hours": ("h", 6, 0),
    "day": ("D", 1, 0),
    "week": ("D", 7, 4),
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("Y", 1, 0),
}
MOST_BUCKETS = 48  # more would run together on a phone
_FEWEST_BUCKETS = 4  # buckets are not widened past this to fill them
_ENOUGH_MESSAGES = 20
_THIN_SHARE = 0.05  # of the median bucket
_STRAY_SHARE = 0.01  # of the dated messages, at each end
_STRAY_GAP = 7 * DAY  # at least
_ENOUGH_FOR_STRAYS = 10  # messages


@dataclass(frozen=True)
class Bucket:
    start: int  # Unix milliseconds; buckets follow the UTC calendar
    messages: int
    thin: bool  # too few messages for a share to mean much


@dataclass(frozen=True)
class Series:
    text: str
    count: int  # messages that hold the phrase, in a bucket or not
    speakers: int | None
    counts: list[int]  # one for each bucket
    shares: list[float | None]  # None for a bucket without messages
    peak: int | None  # the bucket with the highest share, a thin one only if no other holds the phrase


@dataclass(frozen=True)
class Trend:
    step: Step
    buckets: list[Bucket]  # empty if no message has a usable date
    series: list[Series]
    messages: int
    undated: int
    strays: int  # dated in the future, or far from all the rest


def trend(knowledge: Knowledge, texts: Sequence[str], now: int) -> Trend:
    """Texts that differ only in script or case make one series."""
    phrases: dict[tuple[str, ...], str] = {}
    for text in texts:
        phrases.setdefault(tuple(in_characters(knowledge.read(text))), compose(text))
    index = knowledge.server.index
    times = index.messages["time"][index.messages["words"] > 0]
    dated = np.sort(times[times != NO_TIME])
    charted = _without_strays(dated[(dated > 0) & (dated <= now + DAY)])
    step, edges = _calendar(charted)
    buckets = _buckets(edges, charted)
    series = []
    for units, text in phrases.items():
        holders = index.holders(units)
        own = np.sort(index.messages["time"][holders])
        own = own[(own >= charted[0]) & (own <= charted[-1])] if buckets else own
        usage, counts = index.usage(holders), _sizes(edges, own).tolist()
        shares = [n / bucket.messages if bucket.messages else None for n, bucket in zip(counts, buckets, strict=True)]
        series.append(Series(text, usage.messages, usage.speakers, counts, shares, _peak(shares, buckets)))
    return Trend(step, buckets, series, len(times), len(times) - len(dated), len(dated) - len(charted))


def _without_strays(times: Ints) -> Ints:
    """Drop the few messages that a silence longer than the whole rest of the history cuts off at either end."""
    if len(times) < _ENOUGH_FOR_STRAYS:
        return times
    few = max(int(_STRAY_SHARE * len(times)), 1)
    silence = max(times[-1 - few] - times[few], _STRAY_GAP)
    cuts = np.flatnonzero(np.diff(times) > silence) + 1
    return times[cuts[cuts <= few].max(initial=0) : cuts[cuts > few].min(initial=len(times))]


def _calendar(times: Ints) -> tuple[Step, Ints]:
    """The shortest step whose buckets fit the chart and are mostly well filled, and the edges of those buckets."""
    if not len(times):
        return "day", np.zeros(0, np.int64)
    fitting: list[tuple[Step, Ints]] = []
    for step, (unit, size, origin) in _STEPS.items():
        ends = times[[0, -1]].astype("datetime64[ms]").astype(f"datetime64[{unit}]").astype(np.int64)
        first, last = (ends - origin) // size
        if fitting and last - first + 1 < _FEWEST_BUCKETS:
            break
        if last - first < MOST_BUCKETS or step == "year":
            edges = (np.arange(first, last + 2) * size + origin).astype(f"datetime64[{unit}]")
            fitting.append((step, edges.astype("datetime64[ms]").astype(np.int64)))
            if _typical(_sizes(fitting[-1][1], times)) >= _ENOUGH_MESSAGES:
                break
    return fitting[-1]


def _sizes(edges: Ints, times: Ints) -> Ints:
    return np.diff(times.searchsorted(edges))


def _typical(sizes: Ints) -> float:
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0


def _buckets(edges: Ints, times: Ints) -> list[Bucket]:
    sizes = _sizes(edges, times)
    enough = max(_ENOUGH_MESSAGES, _THIN_SHARE * _typical(sizes))
    pairs = zip(edges[:-1].tolist(), sizes.tolist(), strict=True)
    return [Bucket(start, size, 0 < size < enough) for start, size in pairs]


def _peak(shares: Sequence[float | None], buckets: Sequence[Bucket]) -> int | None:
    used = [(not buckets[at].thin, share, at) for at, share in enumerate(shares) if share]
    return max(used)[2] if used else None
