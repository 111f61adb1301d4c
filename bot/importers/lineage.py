"""Keys for messages that have neither an id nor a date, such as the lines of plain text.

Their text cannot be the key: two files that both hold 好的 say it twice. So a line gets a new key, unless
it lies in a run of lines that an earlier file has too, and then it gets that file's. The low 16 bits of
a key are a digest of the line: enough to compare runs, and too little to bring erased text back.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from math import isqrt
from typing import NamedTuple
from zlib import crc32

from bot.messages import made_up_key

DIGEST = 0xFFFF
MIN_RUN = 8  # lines that show two files to be related, wherever they stand
_MIN_DIFFERENT = 4  # among them: any chat may have 哈哈 eight times running
_MIN_OVERLAP = 3  # where one file ends and the other begins
_MOST_CANDIDATES = 8


class Lines(NamedTuple):
    """The keys of one file's lines, in order."""

    file: str
    keys: "array[int]"


def digest(text: str) -> int:
    return crc32(text.encode(errors="replace")) & DIGEST


class Lineage:
    def __init__(self, earlier: Iterable[Lines]) -> None:
        self._anchors: dict[int, list[tuple[array[int], int]]] = defaultdict(list)  # by two neighbours' digests
        self._single_lines: dict[str, int] = {}
        for lines in earlier:
            self._remember(lines)

    def _remember(self, lines: Lines) -> None:
        keys = lines.keys
        if len(keys) == 1:
            self._single_lines[lines.file] = keys[0]
            return
        # A sample of places keeps the index small: a run is found from any place in it.
        for at in sorted({*range(0, len(keys) - 1, isqrt(len(keys)) // 4 or 1), len(keys) - 2}):
            places = self._anchors[(keys[at] & DIGEST) << 16 | keys[at + 1] & DIGEST]
            if len(places) < _MOST_CANDIDATES:
                places.append((keys, at))

    def assign(self, file: str, digests: "array[int]", content: bytes) -> tuple[Lines, bool]:
        """The file's keys, and whether any is new. `content` is a hash of all its lines."""
        first = made_up_key(content) & ~DIGEST
        keys = array("q", ((first + (at << 16)) | digest for at, digest in enumerate(digests)))
        shared = self._copy_runs(digests, keys) if self._anchors else 0
        single = self._single_lines.get(file)
        if not shared and single is not None and single & DIGEST in digests:  # one line shows nothing, but a name does
            keys[digests.index(single & DIGEST)], shared = single, 1
        if is_new := shared < len(keys):
            self._remember(Lines(file, keys))
        return Lines(file, keys), is_new

    def _copy_runs(self, digests: "array[int]", keys: "array[int]") -> int:
        taken = _KeySet()
        at = settled = shared = 0
        while at < len(digests) - 1:
            places = self._anchors.get(digests[at] << 16 | digests[at + 1])
            if places is None:
                at += 1
                continue
            runs = [_run_through(digests, at, settled, earlier, place, taken) for earlier, place in places]
            run = max(runs, key=lambda run: (run.shows_relation, len(run.keys)))
            if run.shows_relation:
                keys[run.start : run.start + len(run.keys)] = run.keys
                taken.add(run.keys)
                shared += len(run.keys)
            if run.shows_relation or len(run.keys) >= MIN_RUN:  # never walk a long run twice
                at = settled = run.start + len(run.keys)
            else:
                at += 1
        return shared


class _KeySet:
    """A bit for each key, since keys come in rows. No key may serve two lines of one file."""

    def __init__(self) -> None:
        self._bits: dict[int, int] = defaultdict(int)

    def add(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._bits[key >> 24] |= 1 << (key >> 16 & 0xFF)

    def __contains__(self, key: int) -> bool:
        return bool(self._bits.get(key >> 24, 0) >> (key >> 16 & 0xFF) & 1)


class _Run(NamedTuple):
    start: int
    keys: "array[int]"
    shows_relation: bool


def _run_through(digests: "array[int]", at: int, floor: int, earlier: "array[int]", place: int, taken: _KeySet) -> _Run:
    """The longest run of equal lines in which line `at` is the earlier file's line `place`."""
    shift = place - at

    def is_equal(line: int) -> bool:
        key = earlier[line + shift]
        return key & DIGEST == digests[line] and key not in taken

    start = stop = at
    lowest, highest = max(floor, -shift), min(len(digests), len(earlier) - shift)
    while stop < highest and is_equal(stop):
        stop += 1
    while stop > at and start > lowest and is_equal(start - 1):
        start -= 1
    length = stop - start
    is_whole = length in (len(digests), len(earlier))
    is_overlap = start == max(0, -shift) and stop == highest and length >= _MIN_OVERLAP
    is_long = length >= MIN_RUN and len(set(digests[start:stop])) >= _MIN_DIFFERENT
    return _Run(start, earlier[start + shift : stop + shift], is_whole or is_overlap or is_long)
