"""The programs that we compare with. Each is built once a run, from text that is already cut into words."""

import shutil
import subprocess
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.harness import ORDER, Bench, UnavailableError, sentences, timed, token_file
from lm import detokenize, tokenize


def package(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise UnavailableError(f"{name} is not installed") from error


def jieba() -> Any:
    module = package("jieba")
    module.setLogLevel("ERROR")
    module.initialize()
    return module


def _run(program: str, *arguments: str | Path) -> None:
    if (found := shutil.which(program)) is None:
        raise UnavailableError(f"KenLM's {program} is not on PATH")
    if (done := subprocess.run([found, *arguments], capture_output=True, text=True, check=False)).returncode:
        raise UnavailableError(f"{program} failed: {' '.join(done.stderr.split()[-30:])}")


def lmplz(tokens: Path, arpa: Path, order: int) -> None:
    options = "-o", str(order), "-S", "1G", "-T", arpa.parent, "--discount_fallback"
    _run("lmplz", *options, "--text", tokens, "--arpa", arpa)


@cache
def kenlm_build(bench: Bench) -> tuple[Path, float]:
    """KenLM's probing model of the training text, and the seconds that lmplz and build_binary took."""
    tokens, arpa, binary = token_file(bench, bench.train), bench.scratch / "kenlm.arpa", bench.scratch / "kenlm.bin"

    def build() -> None:
        lmplz(tokens, arpa, ORDER)
        _run("build_binary", arpa, binary)

    return binary, timed(build)[1]


def kenlm_model(path: Path) -> Any:
    kenlm = package("kenlm")
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


@cache
def markovify_build(bench: Bench) -> tuple[Any, float]:
    """markovify's model of the training text with its default two words of context, and the seconds it took."""
    markovify, train = package("markovify"), sentences(bench, bench.train)
    return timed(lambda: markovify.Text(None, parsed_sentences=train))


def markovify_continuation(model: Any, prompt: str) -> str | None:
    """It goes on from the prompt's last two words, or else the last one, wherever they stood in a message."""
    for start in (tokenize(prompt)[-2:], tokenize(prompt)[-1:]):
        try:
            words = model.make_sentence_with_start(" ".join(start), strict=False).split()
        except (package("markovify").text.ParamError, KeyError):
            continue
        return prompt + detokenize(words[len(start) :], after=prompt)
    return None


def cobe_seconds(bench: Bench, messages: int, *, in_batch: bool) -> float:
    """What a new brain takes for each of the first messages. It does not wait for the disk, as we do."""
    brain = package("cobe.brain").Brain(str(bench.scratch / f"cobe-{in_batch}.brain"))
    lines = list(map(" ".join, sentences(bench, bench.train)[:messages]))

    def learn() -> None:
        if in_batch:
            brain.start_batch_learning()
        for line in lines:
            brain.learn(line)
        if in_batch:
            brain.stop_batch_learning()

    return timed(learn)[1] / len(lines)
