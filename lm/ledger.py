"""Which sentences a model holds, by 64-bit fingerprint.

Counts alone cannot tell: the n-grams of a sentence may all have come from other sentences.
"""

from bisect import bisect_left

import numpy as np

from lm.compiled import Hashes, Ids, kernel
from lm.vocabulary import END, START, mixed

_SETTLE_AT = 4096


@kernel
def fingerprints(ids: Ids, word_hashes: Hashes) -> Hashes:
    prints, found, digest = np.empty(len(ids) // 2, np.uint64), 0, np.uint64(1)
    for word in ids:
        if word == END:
            prints[found] = digest
            found, digest = found + 1, np.uint64(1)
        elif word != START:
            digest = mixed(mixed(digest) + word_hashes[word])
    return prints[:found]


class Ledger:
    """A multiset: a sorted array, and the few changes that have not been merged into it yet."""

    def __init__(self) -> None:
        self._settled: Hashes = np.empty(0, np.uint64)
        self._changes: dict[int, int] = {}

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + 100 * len(self._changes)

    def holds(self, prints: Hashes) -> bool:
        settled, wanted = self._settled.data, dict[int, int]()
        for key in prints.tolist():
            wanted[key] = wanted.get(key, 0) + 1
            if (missing := wanted[key] - self._changes.get(key, 0)) > 0:
                last = bisect_left(settled, key) + missing - 1
                if last >= len(settled) or settled[last] != key:
                    return False
        return True

    def add(self, prints: Hashes) -> None:
        if len(prints) < _SETTLE_AT:
            self._change(prints, 1)
        else:
            self._merge(prints)

    def remove(self, prints: Hashes) -> None:
        self._change(prints, -1)

    def settle(self) -> Hashes:
        """All fingerprints, sorted."""
        changes, self._changes = sorted(self._changes.items()), {}
        keys = np.array([key for key, _ in changes], np.uint64)
        firsts = self._settled.searchsorted(keys).tolist()
        gone = [at + n for at, (_, change) in zip(firsts, changes, strict=True) for n in range(-change)]
        self._settled = np.delete(self._settled, gone)
        self._merge(np.repeat(keys, [max(change, 0) for _, change in changes]))
        return self._settled

    def _merge(self, prints: Hashes) -> None:
        size = len(self._settled)
        merged = np.concatenate([self._settled, prints])
        merged[size:].sort()
        merged.sort(kind="stable")  # one pass over two sorted runs
        self._settled = merged

    def _change(self, prints: Hashes, change: int) -> None:
        for key in prints.tolist():
            if total := self._changes.pop(key, 0) + change:
                self._changes[key] = total
        if len(self._changes) > _SETTLE_AT + len(self._settled) // 256:
            self.settle()


class Trusting(Ledger):
    """Remembers nothing, for a model whose owner checks what is forgotten. Such a model cannot be saved."""

    def holds(self, prints: Hashes) -> bool:
        return True

    def add(self, prints: Hashes) -> None:
        pass

    def remove(self, prints: Hashes) -> None:
        pass
