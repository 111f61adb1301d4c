"""Whether lm gives KenLM's probabilities."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import Bench, benchmark, sentences
from benchmarks.library import learned, our_build
from benchmarks.rows import Row, at_most

KENLM_PERPLEXITIES = {2: 185.705, 3: 148.281, 4: 142.716, 5: 141.186}  # by order, on Mikolov's split


@benchmark
def treebank(bench: Bench) -> Iterator[Row]:
    train, test = ([line.split() for line in bench.lines(name)] for name in ("ptb-train", "ptb-test"))
    for order, expected in KENLM_PERPLEXITIES.items():
        found = learned(train, order).perplexity(test)
        work = f"Penn Treebank perplexity, order {order}"
        yield Row(work, f"{found:.3f}", f"KenLM {expected}", target="± 0.005", met=abs(found - expected) <= 0.005)


def _largest_gap(bench: Bench, peer_file: Path) -> float:
    peer, dev = peers.kenlm_model(peer_file), sentences(bench, bench.dev)
    scores = our_build(bench)[0].score_many(dev)
    return max(abs(score - float(peer.score(" ".join(tokens)))) for score, tokens in zip(scores, dev, strict=True))


@benchmark
def kenlm(bench: Bench) -> Iterator[Row]:
    gap = _largest_gap(bench, peers.kenlm_build(bench)[0])
    yield at_most("Largest gap from KenLM's sentence scores, log10", gap, 1e-3)


@benchmark
def arpa(bench: Bench) -> Iterator[Row]:
    our_build(bench)[0].write_arpa(path := bench.scratch / "ours.arpa")
    yield at_most("Largest gap when kenlm reads our ARPA file, log10", _largest_gap(bench, path), 1e-3)
