"""How people type each folded word: its case, width and script."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from lm.text import is_han


@cache
def _converter() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("s2tw").convert  # type: ignore[no-any-return]


def to_traditional(text: str) -> str:
    return _converter()(text)


class Spellings:
    """Counts only the spellings that differ from the folded word."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[str, int]] = {}
        self.traditional = 0  # Han words that were typed in traditional script

    @property
    def nbytes(self) -> int:
        return 350 * len(self._counts)

    def update(self, columns: Iterable[str], change: int) -> None:
        """From values of the `spellings` column."""
        for pair, times in Counter(" ".join(columns).split()).items():
            word, typed = pair[: len(pair) // 2], pair[len(pair) // 2 + 1 :]  # folding keeps the length
            counts = self._counts.setdefault(word, {})
            if total := counts.pop(typed, 0) + change * times:
                counts[typed] = total
            elif not counts:
                del self._counts[word]
            self.traditional += change * times * is_han(word)

    def commonest(self, word: str, occurrences: int) -> str:
        counts = self._counts.get(word, {})
        choices = [(occurrences - sum(counts.values()), word), *((times, typed) for typed, times in counts.items())]
        return max(choices)[1]
