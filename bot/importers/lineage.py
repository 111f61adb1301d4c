"""Keys for messages that have neither an id nor a date, such as the lines of plain text.

Their text cannot be the key: two files that both hold 好的 say it twice. So a line gets a new key, unless
it lies in a run of lines that an earlier file has too, and then it gets that file's. The low 16 bits of
a key are a digest of the line: enough to compare runs, and too little to bring erased text back.
"""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from math import isqrt
from typing import NamedTuple
from zlib import crc32

from bot.messages import made_up_key

DIGEST = 0xFFFF
MIN_RUN = 8  # lines that show two files to be related, wherever they stand
_MIN_DIFFERENT = 4  # among them: any chat may have 哈哈 eight times running
_MIN_OVERLAP = 3  # where one file ends and the other begins
_MOST_CANDIDATES = 8
_MOST_RECENT = 64  # files that are searched whole; the others are found by their anchors


class Lines(NamedTuple):
    """The keys of one file's lines, in order."""

    file: str
    keys: "array[int]"


class Fingerprint:
    """What is noted of a file's lines while it is read."""

    def __init__(self) -> None:
        self.digests = array("H")
        self.content = blake2b()

    def add(self, line: str) -> int:
        """Returns the line's place."""
        data = line.encode("utf-8", "replace") + b"\0"
        self.content.update(data)
        self.digests.append(crc32(data) & DIGEST)
        return len(self.digests) - 1


class _Run(NamedTuple):
    """Lines from `start` on, with the keys that they have in an earlier file."""

    start: int
    keys: "array[int]"
    shows_relation: bool = True

    @property
    def stop(self) -> int:
        return self.start + len(self.keys)


class _KeySet:
    """A bit for each key, since keys come in rows. No key may serve two lines of one file."""

    def __init__(self) -> None:
        self._bits: dict[int, int] = defaultdict(int)

    def add(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._bits[key >> 24] |= 1 << (key >> 16 & 0xFF)

    def __contains__(self, key: int) -> bool:
        return bool(self._bits.get(key >> 24, 0) >> (key >> 16 & 0xFF) & 1)


class Lineage:
    def __init__(self, earlier: Iterable[Lines]) -> None:
        self._anchors: dict[int, list[tuple[array[int], int]]] = {}  # by two neighbours' digests
        self._recent: deque[tuple[array[int], bytes]] = deque(maxlen=_MOST_RECENT)
        self._single_lines: dict[str, int] = {}
        for lines in earlier:
            self._remember(lines)

    def _remember(self, lines: Lines) -> None:
        keys = lines.keys
        if len(keys) == 1:
            self._single_lines[lines.file] = keys[0]
            return
        digests = array("H", (key & DIGEST for key in keys))
        self._recent.append((keys, digests.tobytes()))
        # A sample of places keeps the index small: a run is found from any place in it.
        for at in {*range(0, len(keys) - 1, isqrt(len(keys)) // 4 or 1), len(keys) - 2}:
            pair = digests[at] << 16 | digests[at + 1]
            self._anchors[pair] = [(keys, at), *self._anchors.get(pair, ())][:_MOST_CANDIDATES]

    def assign(self, file: str, fingerprint: Fingerprint) -> tuple[Lines, bool]:
        """The file's keys, and whether any is new."""
        digests, first = fingerprint.digests, made_up_key(fingerprint.content.digest()) & ~DIGEST
        keys = array("q", ((first + (at << 16)) | digest for at, digest in enumerate(digests)))
        shared = 0
        for run in self._shared_runs(digests) if self._anchors and len(digests) > 1 else ():
            keys[run.start : run.stop] = run.keys
            shared += len(run.keys)
        single = self._single_lines.get(file)
        if not shared and single is not None and single & DIGEST in digests:  # one line shows nothing, but a name does
            keys[digests.index(single & DIGEST)], shared = single, 1
        if is_new := shared < len(keys):
            self._remember(Lines(file, keys))
        return Lines(file, keys), is_new

    def _shared_runs(self, digests: "array[int]") -> Iterator[_Run]:
        """A whole file within the other comes first, so that no shorter likeness can take its keys."""
        taken, data = _KeySet(), digests.tobytes()
        whole = _Run(0, array("q"))
        for earlier, earlier_data in reversed(self._recent):
            if min(len(earlier), len(digests)) <= len(whole.keys):
                continue
            if (at := _find(earlier_data, data)) is not None:
                whole = _Run(at, earlier)
            elif (at := _find(data, earlier_data)) is not None:
                whole = _Run(0, earlier[at : at + len(digests)])
        taken.add(whole.keys)
        yield whole
        for span in (range(whole.start), range(whole.stop, len(digests))):
            yield from self._runs_in(span, digests, taken)

    def _runs_in(self, span: range, digests: "array[int]", taken: _KeySet) -> Iterator[_Run]:
        at = span.start
        while at < span.stop - 1:
            if places := self._anchors.get(digests[at] << 16 | digests[at + 1]):
                runs = [_run_through(digests, at, span, earlier, place, taken) for earlier, place in places]
                run = max(runs, key=lambda run: (run.shows_relation, len(run.keys)))
                if run.shows_relation:
                    taken.add(run.keys)
                    yield run
                if run.shows_relation or len(run.keys) >= MIN_RUN:  # never walk a long run twice
                    at, span = run.stop, range(run.stop, span.stop)
                    continue
            at += 1


def _find(part: bytes, whole: bytes) -> int | None:
    """The line at which one row of digests first stands in another."""
    at = whole.find(part)
    return at // 2 if at >= 0 and at % 2 == 0 else None


def _run_through(
    digests: "array[int]", at: int, span: range, earlier: "array[int]", place: int, taken: _KeySet
) -> _Run:
    """The longest run of equal lines in which line `at` is the earlier file's line `place`."""
    shift = place - at

    def is_equal(line: int) -> bool:
        key = earlier[line + shift]
        return key & DIGEST == digests[line] and key not in taken

    start = stop = at
    lowest, highest = max(span.start, -shift), min(span.stop, len(earlier) - shift)
    while stop < highest and is_equal(stop):
        stop += 1
    while stop > at and start > lowest and is_equal(start - 1):
        start -= 1
    length = stop - start
    is_whole = length in (len(digests), len(earlier))
    is_overlap = start == max(0, -shift) and stop == min(len(digests), len(earlier) - shift) and length >= _MIN_OVERLAP
    is_long = length >= MIN_RUN and len(set(digests[start:stop])) >= _MIN_DIFFERENT
    return _Run(start, earlier[start + shift : stop + shift], is_whole or is_overlap or is_long)
