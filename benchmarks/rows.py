"""The lines of the table."""

from typing import NamedTuple

COLUMNS = ("Work", "jiehua", "Peer", "Ratio", "Target", "Met")
MB = 1 << 20


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def markdown(self) -> str:
        cells = (*self[:5], {True: "yes", False: "**no**", None: ""}[self.met])
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.{1 if seconds * scale >= 10 else 2}f} {unit}"


def race(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """Two times in seconds. The target is how many times as fast we mean to be."""
    row = Row(work, duration(ours), f"{peer} {duration(theirs)}", f"{theirs / ours:.1f}×")
    return row if target is None else row._replace(target=f"{target:g}×", met=theirs / ours >= target)


def at_most(work: str, ours: float, limit: float, unit: str = "", peer: str = "") -> Row:
    return Row(work, f"{ours:.3g} {unit}".strip(), peer, "", f"≤ {limit:g} {unit}".strip(), ours <= limit)
