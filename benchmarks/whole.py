"""The whole program beside its peers: importing, answering, restarting, and the memory that it takes."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from statistics import mean, median

from benchmarks import peers
from benchmarks.harness import Bench, benchmark, in_fresh_process, peak_bytes, read_tokens, timed, token_file
from benchmarks.programs import command, member, running_bot, slash_seconds
from benchmarks.rows import MB, Row, race
from benchmarks.workload import prompts
from tests.fake_discord import GUILD

COBE_SAMPLE = 20_000
PROMPTS = 100


@cache
def _imported(bench: Bench) -> tuple[Path, float]:
    """A data folder with the training text, and the seconds that `jiehua learn` took."""
    data = bench.scratch / "imported"
    return data, command(data, "learn", bench.path(bench.train), "--server", GUILD).seconds


@benchmark
def learn(bench: Bench) -> Iterator[Row]:
    jieba, lines = peers.jieba(), bench.lines(bench.train)
    pipeline = peers.kenlm_build(bench)[1] + timed(lambda: deque(map(jieba.lcut, lines), maxlen=0))[1]
    ours = _imported(bench)[1]
    yield race("`jiehua learn`, raw text to a durable store", ours, "jieba + lmplz + build_binary", pipeline, 2)
    theirs = peers.cobe_seconds(bench, COBE_SAMPLE, in_batch=True)
    yield race("The same, a message", ours / len(lines), f"cobe in batch mode, on {COBE_SAMPLE:,} lines:", theirs, 10)


def _markovify_peak(tokens: Path) -> int:
    peers.package("markovify").Text(None, parsed_sentences=list(read_tokens(tokens)))
    return peak_bytes(os.getpid())


async def _serve(data: Path, texts: list[str]) -> tuple[float, list[float], int]:
    """The seconds to the first answer, those of each later one, and the peak memory."""
    async with running_bot(data) as (fake, pid, started):
        await slash_seconds(fake, "continue", {"text": texts[0]}, member(0))
        restart = time.perf_counter() - started
        times = [await slash_seconds(fake, "continue", {"text": text}, member(at)) for at, text in enumerate(texts)]
        return restart, times, peak_bytes(pid)


@benchmark
def serve(bench: Bench) -> Iterator[Row]:
    (peer, training), texts = peers.markovify_build(bench), prompts(bench.lines(bench.dev)[:PROMPTS])
    theirs = [timed(partial(peers.markovify_continuation, peer, text))[1] for text in texts]
    their_peak = in_fresh_process(_markovify_peak, token_file(bench, bench.train))
    first, ours, first_peak = asyncio.run(_serve(_imported(bench)[0], texts))
    restart, _again, restart_peak = asyncio.run(_serve(_imported(bench)[0], texts[: PROMPTS // 10]))
    peak = max(first_peak, restart_peak)
    yield race("A whole `/continue` through Discord, mean", mean(ours), "markovify from a prompt", mean(theirs), 2)
    yield race("The same, median", median(ours), "markovify", median(theirs))
    yield race("Restart to first answer, through Discord", restart, "markovify's training", training, 3)
    yield race("The same without a snapshot: after an import or a kill", first, "markovify's training", training)
    sizes = f"{peak / MB:.0f} MB", f"markovify {their_peak / MB:.0f} MB"
    yield Row("Peak memory of the whole bot", *sizes, f"{peak / their_peak:.2f}", "< 2/3", 3 * peak < 2 * their_peak)
