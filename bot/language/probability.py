"""How probable a text is, word by word: by the smoothed model, or by the textbook's fractions."""

import math
from dataclasses import dataclass

import numpy as np

from bot.language.blend import Blend, sentence_sums
from bot.language.index import is_filler
from bot.language.knowledge import Knowledge, occurrences
from bot.language.lexicon import lexicon
from bot.language.options import Method
from lm.batch import Batch
from lm.compiled import Floats
from lm.text import detokenize, fold, is_word, spellings
from lm.vocabulary import END

_PEERS = 100  # messages of about the same length that a text is ranked among
_SERVER_YARDSTICK = 100  # messages; a smaller server is too few to rank against
_HELD_OUT_SHARE = 5  # at most one message in so many is a peer, since peers leave the model while they are scored


@dataclass(frozen=True)
class ScoredToken:
    text: str
    probability: float
    context: int  # how many tokens before it the estimate used
    unknown: bool  # to the server, the background and the word lists alike
    fraction: tuple[int, int] | None = None  # for the textbook methods


@dataclass(frozen=True)
class Probability:
    text: str
    method: Method
    log10: float | None  # that a message begins with this text; None for zero
    tokens: list[ScoredToken]
    messages: int
    surprising: int | None = None  # index into `tokens`
    percentile: float | None = None  # the share of messages of this length that are less probable
    ranked_on_server: bool = False  # or else among the starter text's lines
    on_background: bool = False
    never_seen: str | None = None  # the n-gram that made it zero


def probability(knowledge: Knowledge, text: str, method: Method = "smoothed") -> Probability:
    tokens = knowledge.read(text)
    typed = spellings(text, fold(text), tokens)
    if method != "smoothed":
        return _textbook(knowledge, text, tokens, typed, method)
    blend = Blend(knowledge)
    factors = blend.tokens(Batch.of([tokens]))
    chances = factors.probability[1:-1]
    matches = factors.match[1:-1].tolist()
    listed = lexicon().knows(tokens)
    scored = [
        ScoredToken(
            typed[at], float(chances[at]), min(max(match - 1, 0), at), not (match or listed[at]) and is_word(token)
        )
        for at, (token, match) in enumerate(zip(tokens, matches, strict=True))
    ]
    log10 = float(np.log10(chances).sum())
    words = [at for at, token in enumerate(tokens) if not is_filler(token)]
    on_server = len(knowledge.server) >= _SERVER_YARDSTICK
    peers = _server_peers(knowledge, len(tokens)) if on_server else _starter_peers(knowledge, len(tokens))
    return Probability(
        text,
        method,
        log10,
        scored,
        len(knowledge.server),
        surprising=min(words, key=lambda at: chances[at]) if len(words) > 1 else None,
        percentile=float((peers < log10 / len(tokens)).mean()),
        ranked_on_server=on_server,
        on_background=bool(factors.server_part[1:-1].mean() < 0.5),
    )


def _mean_logs(knowledge: Knowledge, batch: Batch) -> Floats:
    """Per token, so that peers need be only about as long."""
    inside = batch.ids > END
    logs = np.log10(Blend(knowledge).tokens(batch).probability)
    return sentence_sums(logs * inside, batch) / sentence_sums(inside.astype(np.float64), batch)


def _server_peers(knowledge: Knowledge, length: int) -> Floats:
    """A model flatters what it has learned, so the peers are forgotten while they are scored."""
    index = knowledge.server.index
    lengths = index.messages["words"]
    wanted = min(_PEERS, len(knowledge.server) // _HELD_OUT_SHARE)
    distances = np.where(lengths > 0, np.abs(lengths - length), np.iinfo(np.int32).max)
    reach = np.partition(distances, wanted - 1)[wanted - 1]
    numbers = np.concatenate([np.flatnonzero(distances < reach), np.flatnonzero(distances == reach)[::-1]])[:wanted]
    batch = Batch.of([sentence for number in numbers.tolist() for sentence in index.message(number)])
    with knowledge.server.without(batch):
        return _mean_logs(knowledge, batch)


def _starter_peers(knowledge: Knowledge, length: int) -> Floats:
    lines = knowledge.yardstick
    if knowledge.server.unit == "char":
        lines = [knowledge.tokenize(" ".join(line)) for line in lines]
    return _mean_logs(knowledge, Batch.of(sorted(lines, key=lambda line: abs(len(line) - length))[:_PEERS]))


def _textbook(knowledge: Knowledge, text: str, tokens: list[str], typed: list[str], method: Method) -> Probability:
    """n(x₁)/n, then n(context, x)/n(context): the server's counts alone, unsmoothed and without markers."""
    reach = len(tokens) if method == "count" else int(method[0]) - 1
    known = occurrences(knowledge.server.words, tokens).tolist()
    model, index = knowledge.server.words, knowledge.server.index
    prefixes = [model.token_count, *index.prefix_counts(tokens[: reach + 1])]

    def count(begin: int, end: int) -> int:
        if begin == 0 or begin == end:
            return prefixes[end - begin]
        ngram = tokens[begin:end]
        return model.count(ngram) if len(ngram) <= model.order else len(index.find(ngram, whole_words=True))

    scored, never_seen = [], None
    for at in range(len(tokens)):
        begin = max(at - reach, 0)
        seen, chances = count(begin, at + 1), count(begin, at)
        scored.append(ScoredToken(typed[at], seen and seen / chances, at - begin, not known[at], (seen, chances)))
        if not seen and never_seen is None:
            never_seen = detokenize(typed[begin : at + 1])
    log10 = None if never_seen else sum(math.log10(token.probability) for token in scored)
    return Probability(text, method, log10, scored, len(knowledge.server), never_seen=never_seen)
