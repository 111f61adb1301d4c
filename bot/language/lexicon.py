"""What is known of words before any chat: frequency (wordfreq), part of speech and IDF (jieba).

Learning never changes any of it, which keeps forgetting exact for the class model too.
"""

import importlib.util
import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from bot.language.cache import Arrays, cached, lexicon_stamp
from lm.compiled import Floats
from lm.text import is_emoji, is_han, is_word
from lm.vocabulary import FIRST_WORD, Vocabulary

END_SHARE = 0.01
NOUN = " n"  # and how the classes of names and other nouns begin
_LISTED_SHARE, _SPELT_SHARE = 0.8, 0.19
_LANGUAGES = {"zh": (0.6, 400_000), "en": (0.4, 100_000)}  # share of the frequencies, and words kept
_OWN_CLASS = 150  # the commonest words of each language are classes of their own
_STOP_HAN, _STOP_OTHER = 0.5, 0.2  # the chance that a spelt word ends after each character
_SMALLEST = 1e-60
_ENDING = re.compile(r"(?<=..)(?:ing|ed|ly|tion|ment|ness|er|est|ful|ous|ive|able|al|'s|n't|'ll|'re|s|y)$")
_MARKS = frozenset(',.?!:;。、"()')


def _shape(word: str) -> str:
    """The class of a word that has no part of speech. No token begins with a space."""
    if word in _MARKS:
        return word
    if not is_word(word):
        return " emoji" if is_emoji(word) else " mark"
    if is_han(word):
        return " nz"
    if word[0].isdigit():
        return " m"
    return " -" + (ending[0] if (ending := _ENDING.search(word[-8:])) else "")


def _jieba_table(name: str) -> Iterator[list[str]]:
    """Read without importing jieba, which would load its dictionary a second time."""
    spec = importlib.util.find_spec("jieba")
    assert spec is not None and spec.origin is not None
    with (Path(spec.origin).parent / name).open(encoding="utf-8") as file:
        yield from (fields for fields in map(str.split, file) if is_han(fields[0]))


def _frequencies() -> tuple[dict[str, float], set[str]]:
    import wordfreq

    frequencies: dict[str, float] = {}
    commonest: set[str] = set()
    for language, (share, size) in _LANGUAGES.items():
        bands = wordfreq.read_cBpack(wordfreq.available_languages("large")[language])
        ranked = [
            (word, wordfreq.cB_to_freq(-band))
            for band, words in enumerate(bands)
            for word in words
            if is_han(word) == (language == "zh") and word[0].isalpha()
        ][:size]
        total = sum(frequency for _, frequency in ranked)
        frequencies |= {word: share * frequency / total for word, frequency in ranked}
        commonest |= {word for word, _ in ranked[:_OWN_CLASS]}
    return frequencies, commonest


def _build() -> Arrays:
    frequencies, commonest = _frequencies()
    tags = {word: " " + tag for word, _, tag in _jieba_table("dict.txt")}
    idf = {word: float(value) for word, value in _jieba_table("analyse/idf.txt")}
    words = sorted(frequencies.keys() | tags.keys())
    classes = [word if word in commonest else tags.get(word) or _shape(word) for word in words]
    class_names, class_of = np.unique(classes, return_inverse=True)
    letters: defaultdict[str, float] = defaultdict(float)
    for word, frequency in frequencies.items():
        for letter in word:
            letters[letter] += math.sqrt(frequency)  # unlisted words are spelt more like rare words
    vocabulary = Vocabulary()
    vocabulary.encode(words, add=True)
    unlisted = [0] * FIRST_WORD
    return {
        **{f"vocabulary_{name}": getattr(vocabulary, name) for name in Vocabulary.ARRAYS},
        "frequency": np.array(unlisted + [frequencies.get(word, 0) for word in words], np.float32),
        "idf": np.array(unlisted + [idf.get(word, 0) for word in words], np.float16),
        "class_of": np.concatenate([unlisted, class_of]).astype(np.uint16),
        "class_names": class_names,
        "letters": np.array(list(letters)),
        "letter_weights": np.array(list(letters.values())),
    }


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        self._vocabulary = Vocabulary()  # its ids follow alphabetical order
        for name in Vocabulary.ARRAYS:
            setattr(self._vocabulary, name, arrays[f"vocabulary_{name}"])
        self._frequency, self._idf, self._class_of = arrays["frequency"], arrays["idf"], arrays["class_of"]
        self._class_names: list[str] = arrays["class_names"].tolist()
        masses = np.bincount(self._class_of, self._frequency).tolist()
        self._class_mass = dict(zip(self._class_names, masses, strict=True))
        weights = arrays["letter_weights"] / arrays["letter_weights"].sum()
        self._letters = dict(zip(arrays["letters"].tolist(), (0.9 * weights).tolist(), strict=True))
        self._letters |= dict.fromkeys("0123456789", 0.005) | dict.fromkeys(_MARKS, 0.003)

    def frequency(self, words: Sequence[str]) -> Floats:
        """In general text; 0 for a word that is not listed."""
        return np.asarray(self._frequency[self._vocabulary.encode(words)], np.float64)

    def knows(self, words: Sequence[str]) -> list[bool]:
        return list((self._vocabulary.encode(words) != 0).tolist())

    def prior(self, words: Sequence[str]) -> Floats:
        """A probability above zero for any string: its listed frequency, plus the chance of spelling it out."""
        return np.asarray(
            _LISTED_SHARE * self.frequency(words) + _SPELT_SHARE * np.array(list(map(self._spelt, words)))
        )

    def _spelt(self, word: str) -> float:
        if is_emoji(word):
            return 1e-6
        stop = _STOP_HAN if is_han(word) else _STOP_OTHER
        chance = stop / (1 - stop)
        for letter in word:
            chance *= self._letters.get(letter, 1e-7) * (1 - stop)
        return max(chance, _SMALLEST)

    def classes(self, words: Sequence[str]) -> list[str]:
        ids = self._vocabulary.encode(words)
        listed = zip(words, ids.tolist(), self._class_of[ids].tolist(), strict=True)
        return [self._class_names[index] if known else _shape(word) for word, known, index in listed]

    def class_prior(self, classes: Sequence[str]) -> Floats:
        """The prior of all words in each class; unlisted words are shared out evenly, roughly."""
        masses: Floats = np.array([self._class_mass.get(name, 0) for name in classes])
        return _LISTED_SHARE * masses + _SPELT_SHARE / len(self._class_names)

    def idf(self, words: Sequence[str]) -> Floats:
        """How telling each word is: jieba's IDF, or one worked out from its frequency on the same scale."""
        listed = self._idf[self._vocabulary.encode(words)].astype(np.float64)
        frequencies = self.frequency(words)
        for at in np.flatnonzero(frequencies == 0).tolist():
            if is_han(words[at]):  # often two common words that were cut as one, and no rarer than they are
                frequencies[at] = self.frequency(list(words[at])).min()
        return np.where(listed > 0, listed, np.minimum(-np.log(frequencies + 1e-9) - 3, 12))

    def complete(self, prefix: str) -> str | None:
        """The commonest listed word that begins with the prefix."""
        ids = range(FIRST_WORD, len(self._frequency))
        first, last = (
            bisect_left(ids, bound, key=self._word) + FIRST_WORD for bound in (prefix, prefix + "\U0010ffff")
        )
        return self._word(first + int(self._frequency[first:last].argmax())) if first < last else None

    def _word(self, id: int) -> str:
        return self._vocabulary.decode(np.array([id], np.uint32))[0]


@cache
def lexicon() -> Lexicon:
    return Lexicon(cached("lexicon", lexicon_stamp(), _build))
