"""The model as ARPA text, the format that KenLM, SRILM and speech decoders read."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np

from lm import smoothing
from lm.compiled import Bytes, Floats, Ids, Ints, helper, kernel
from lm.vocabulary import END, FIRST_WORD, START, UNKNOWN

if TYPE_CHECKING:
    from lm.model import NgramModel

_NEEDS_ESCAPE = re.compile(r"\A(?:</?s>|<unk>|<UNK>|<esc:.*|)\Z|[\s\0\ud800-\udfff]").search
_NEVER = -99.0  # the customary log10 of 0
_NUMBER_BYTES = 12  # "-99.0000000" and a separator
_ROWS = 16384
_TAB, _LINE_FEED, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def arpa_spelling(token: str) -> str:
    """The token itself, unless a reader would split it or take it for a marker: "a b" is <esc:a%20b>."""
    return f"<esc:{quote(token, safe='', errors='surrogatepass')}>" if _NEEDS_ESCAPE(token) else token


@helper
def _put_number(out: Bytes, at: int, logarithm: float) -> int:
    """Write a number from -99 to 0 with seven decimals. Returns where it ends."""
    digits = int(0.5 - logarithm * 1e7)
    if digits <= 0:
        out[at] = _ZERO
        return at + 1
    end = at + (11 if digits >= 100_000_000 else 10)
    out[at] = _MINUS
    for place in range(end - 1, at, -1):
        if place == end - 8:
            out[place] = _POINT
        else:
            out[place] = _ZERO + digits % 10
            digits //= 10
    return end


@kernel
def _put_lines(out: Bytes, ngrams: Ids, scores: Floats, backoffs: Floats, text: Bytes, starts: Ints) -> int:
    at = 0
    for row in range(len(ngrams)):
        at = _put_number(out, at, scores[row])
        for column in range(ngrams.shape[1]):
            out[at] = _SPACE if column else _TAB
            at += 1
            word = ngrams[row, column]
            for source in range(starts[word], starts[word + 1]):
                out[at] = text[source]
                at += 1
        if len(backoffs):
            out[at] = _TAB
            at = _put_number(out, at + 1, backoffs[row])
        out[at] = _LINE_FEED
        at += 1
    return at


def _spellings(model: "NgramModel") -> tuple[Bytes, Ints]:
    """All spellings in a row, and where that of each id starts."""
    ids = model.vocabulary.ids()
    words = [b"<unk>", b"<s>", b"</s>", *(arpa_spelling(word).encode() for word in model.vocabulary.decode(ids))]
    lengths = np.zeros(len(model.vocabulary.spans) + 1, np.int64)
    lengths[np.concatenate([np.arange(FIRST_WORD), ids]) + 1] = list(map(len, words))
    return np.frombuffer(b"".join(words), np.uint8), lengths.cumsum()


def _lines(model: "NgramModel", ngrams: Ids, text: Bytes, starts: Ints) -> bytes:
    length = ngrams.shape[1]
    parted = np.insert(ngrams, 0, UNKNOWN, axis=1)  # an unknown word leaves no context
    scores = np.log10(model.factors(parted.ravel())[0][length :: length + 1]).clip(_NEVER)
    scores[ngrams[:, -1] == START] = _NEVER
    backoffs = np.empty(0)
    if length < model.order:
        backoffs = np.log10(smoothing.backoff_weights(model.trie.pool, model.trie.state, model.discounts, ngrams))
    size = (starts[ngrams + 1] - starts[ngrams] + 1).sum() + 2 * _NUMBER_BYTES * len(ngrams)
    out = np.empty(size, np.uint8)
    return out[: _put_lines(out, ngrams, scores, backoffs, text, starts)].tobytes()


def arpa_chunks(model: "NgramModel") -> Iterator[bytes]:
    """The file as UTF-8, some whole lines at a time."""
    unigrams = np.concatenate([np.array([UNKNOWN, START, END], np.uint32), model.vocabulary.ids()])
    sizes = [len(unigrams), *(model.ngram_counts[1:] or [0])]  # KenLM reads no file without a bigram section
    yield b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % pair for pair in enumerate(sizes, 1))
    text, starts = _spellings(model)
    for length, table in enumerate(model.trie.tables(), 1):
        yield b"\n\\%d-grams:\n" % length
        ngrams = table[:, :length] if length > 1 else unigrams[:, None]
        for start in range(0, len(ngrams), _ROWS):
            yield _lines(model, ngrams[start : start + _ROWS].copy(), text, starts)
    yield b"\n\\2-grams:\n\n\\end\\\n" if model.order == 1 else b"\n\\end\\\n"
