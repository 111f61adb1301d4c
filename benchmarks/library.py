"""The speed and size of lm."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import lm
from benchmarks import peers
from benchmarks.harness import (
    ORDER,
    Bench,
    benchmark,
    best_times,
    in_fresh_process,
    read_tokens,
    resident_bytes,
    sentences,
    timed,
    token_file,
)
from benchmarks.rows import Row, at_most, duration, race


def learned(text: Iterable[list[str]], order: int = ORDER) -> lm.NgramModel:
    model = lm.NgramModel(order)
    model.learn(text)
    return model


def _warm_up() -> None:
    """Load the compiled code, so that no figure includes that."""
    model = learned([["a", "b"]])
    model.score(["a"]), model.top(["a"]), model.sample(seed=0)
    model.forget([["a", "b"]])


@cache
def our_build(bench: Bench) -> tuple[lm.NgramModel, float]:
    train = sentences(bench, bench.train)
    _warm_up()
    return timed(lambda: learned(train))


def _each(work: Callable[[Any], object], items: Iterable[Any]) -> Callable[[], object]:
    return lambda: deque(map(work, items), maxlen=0)


@benchmark
def tokenize(bench: Bench) -> Iterator[Row]:
    jieba, lines = peers.jieba(), bench.lines(bench.dev)
    ours, theirs = best_times(_each(lm.tokenize, lines), _each(jieba.lcut, lines), rounds=3)
    yield race("Fold and cut one message", ours / len(lines), "jieba", theirs / len(lines))


@benchmark
def build(bench: Bench) -> Iterator[Row]:
    theirs = peers.kenlm_build(bench)[1]
    yield race("Tokens to a model that answers", our_build(bench)[1], "lmplz + build_binary", theirs, 4)


@benchmark
def score(bench: Bench) -> Iterator[Row]:
    peer = peers.kenlm_model(peers.kenlm_build(bench)[0])
    model, dev = our_build(bench)[0], sentences(bench, bench.dev)
    joined = list(map(" ".join, dev))  # as kenlm takes them; joining is not timed
    works = lambda: model.score_many(dev), _each(model.score, dev), lambda: list(map(peer.score, joined))
    many, single, theirs = (seconds / len(dev) for seconds in best_times(*works, rounds=30))
    yield race("`score_many`, a sentence", many, "kenlm", theirs, 2)
    yield race("`score`", single, "kenlm", theirs)


@benchmark
def sample(bench: Bench) -> Iterator[Row]:
    peer, model = peers.markovify_build(bench)[0], our_build(bench)[0]
    ours = timed(_each(lambda seed: model.sample(seed=seed), range(5000)))[1] / 5000
    checked = timed(_each(lambda _: peer.make_sentence(), range(200)))[1] / 200
    unchecked = timed(_each(lambda _: peer.make_sentence(test_output=False), range(200)))[1] / 200
    yield race("One sample", ours, "markovify", checked, 50)
    yield race("One sample, with the peer's check for copying off", ours, "markovify", unchecked)


@benchmark
def single(bench: Bench) -> Iterator[Row]:
    model, dev = our_build(bench)[0], sentences(bench, bench.dev)

    def learn_and_forget(sentence: list[str]) -> None:
        model.learn([sentence])
        model.forget([sentence])

    contexts = [sentence[:2] for sentence in dev[:200]]
    update, top = best_times(_each(learn_and_forget, dev), _each(model.top, contexts), rounds=3)
    yield Row("Learn one message and forget it", duration(update / len(dev)))
    yield Row("`top`", duration(top / len(contexts)))


@benchmark
def files(bench: Bench) -> Iterator[Row]:
    model, path = our_build(bench)[0], bench.scratch / "ours.model"
    seconds = timed(lambda: model.save(path))[1]
    yield Row("`save`", f"{duration(seconds)}, {path.stat().st_size / 1e6:.0f} MB")
    yield Row("`load`", duration(timed(lambda: lm.load(path))[1]))
    yield Row("`write_arpa`", duration(timed(lambda: model.write_arpa(path))[1]))


def _resident_per_ngram(tokens: Path) -> float:
    _warm_up()
    before = resident_bytes()
    model = learned(read_tokens(tokens))
    return (resident_bytes() - before) / sum(model.ngram_counts)


def _growth(tokens: Path) -> float:
    """In percent, from the peak of the second pass to that of the third, holding the newest tenth of the text."""
    text = list(islice(read_tokens(tokens), 200_000))
    parts = [text[start::100] for start in range(100)]
    model, sizes = learned(sentence for part in parts[-10:] for sentence in part), []
    for _ in range(3):
        for index, part in enumerate(parts):
            model.learn(part)
            model.forget(parts[index - 10])
            sizes.append(model.nbytes)
    return 100 * (max(sizes[200:]) / max(sizes[100:200]) - 1)


@benchmark
def memory(bench: Bench) -> Iterator[Row]:
    model, tokens = our_build(bench)[0], token_file(bench, bench.train)
    ngrams = sum(model.ngram_counts)
    yield at_most("Resident memory an n-gram", in_fresh_process(_resident_per_ngram, tokens), 16, "bytes")
    yield at_most("Growth in one more pass of learning and forgetting", _growth(tokens), 1, "%")
    theirs = f"KenLM probing {peers.kenlm_build(bench)[0].stat().st_size / ngrams:.1f} bytes"
    yield at_most(f"`nbytes` an n-gram, of {ngrams:,}", model.nbytes / ngrams, 16, "bytes", theirs)
