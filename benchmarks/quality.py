"""How good the answers are. Pair sets are NAME.tsv, in the corpus folder or in `pairs` beside it."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from random import Random
from statistics import mean

from benchmarks import peers
from benchmarks.harness import Bench, UnavailableError, benchmark
from benchmarks.rows import Row, at_most
from bot.language.background import Background, starter_background, starter_lines
from bot.language.continuation import continue_text
from bot.language.conversation import reply_to
from bot.language.corpus import Corpus
from bot.language.evaluation import PairScore, score_pairs, score_text
from bot.language.knowledge import Knowledge
from bot.language.suggestion import suggest
from bot.messages import Message, analyse
from bot.problems import Problem
from bot.store import messages
from lm.text import Unit, fold, is_han, tokenize

CHINESE_SETS = ("zh-homophone", "zh-swap", "zh-sighan", "zh-zhoblimp")
MEAN_ERROR_TARGETS = {1_000: 21.5, 10_000: 19.0, 100_000: 15.5}
PROMPTS = 1000


def learn_lines(corpus: Corpus, lines: list[str]) -> Corpus:
    records = [record for record in analyse((Message(0, line) for line in lines), "word") if record.tokens]
    if records:
        corpus.learn([messages.Row(seq, None, None, r.tokens, r.spellings) for seq, r in enumerate(records, 1)])
    return corpus


@cache
def _server(bench: Bench, name: str, size: int) -> Corpus:
    return learn_lines(Corpus(4, "word"), bench.lines(name)[:size])


def server_of(bench: Bench, name: str, size: int) -> Knowledge:
    """A server that has learned a corpus's first lines, over the starter text."""
    return starter_background().beneath(_server(bench, name, size))


def _pairs(bench: Bench, name: str) -> list[tuple[str, str]]:
    for folder in (bench.corpora, bench.corpora.resolve().parent / "pairs"):
        if (path := folder / f"{name}.tsv").exists():
            rows = (line.partition("\t") for line in path.read_text("utf-8").splitlines())
            return [(better, worse) for better, _tab, worse in rows]
    raise UnavailableError(f"{name}.tsv was not found")


def _error(score: PairScore) -> float:
    return 100 * (1 - score.accuracy)


def _figures(errors: list[float]) -> str:
    return " / ".join(f"{error:.1f}" for error in errors) + f": {mean(errors):.1f}"


def _kenlm_errors(bench: Bench, name: str, size: int, unit: Unit, sets: tuple[str, ...]) -> list[float]:
    """A 5-gram without any background. Its tokens are folded like ours, and a tie counts half."""
    text, arpa = bench.scratch / "sample.tokens", bench.scratch / "sample.arpa"
    text.write_text("".join(" ".join(tokenize(line, unit)) + "\n" for line in bench.lines(name)[:size]), "utf-8")
    peers.lmplz(text, arpa, 5)
    model = peers.kenlm_model(arpa)

    def wrong(pair: tuple[str, str]) -> float:
        better, worse = (model.score(" ".join(tokenize(side, unit))) for side in pair)
        return 0.5 if better == worse else better < worse

    return [100 * mean(map(wrong, _pairs(bench, pairs))) for pairs in sets]


@cache
def _scores(bench: Bench, size: int) -> list[PairScore]:
    return [score_pairs(server_of(bench, "zh-train", size), _pairs(bench, name)) for name in CHINESE_SETS]


@benchmark
def comparing(bench: Bench) -> Iterator[Row]:
    """Wrong answers in percent on homophone / swap / sighan / zhoblimp, and their mean."""
    for size, target in MEAN_ERROR_TARGETS.items():
        errors = list(map(_error, _scores(bench, size)))
        words, chars = (_kenlm_errors(bench, "zh-train", size, unit, CHINESE_SETS) for unit in ("word", "char"))
        peer = f"KenLM words {_figures(words)}; characters {_figures(chars)}"
        yield Row(f"Chinese pairs, {size:,}", _figures(errors), peer, "", f"≤ {target}", mean(errors) <= target)
        yield at_most(f"Homophones, {size:,}", errors[0], round(words[0] / 2, 2), "%", "half of word KenLM")
        english = _error(score_pairs(server_of(bench, "en-train", size), _pairs(bench, "en-swap")))
        (theirs,) = _kenlm_errors(bench, "en-train", size, "word", ("en-swap",))
        yield at_most(f"English pairs, {size:,}", english, round(theirs, 2), "%", "KenLM")
    for name, scores in (("homophone, swap and sighan", _scores(bench, 10_000)[:3]), ("all", _scores(bench, 10_000))):
        clear = sum(score.clear for score in scores)
        right, covered = sum(s.clear_right for s in scores) / clear, clear / sum(s.pairs for s in scores)
        met = right >= 0.97 and (covered >= 0.5 or name == "all")
        yield Row(f"`clear` on {name}, 10,000", f"{right:.1%} right, {covered:.0%} of pairs", target="97%", met=met)


@benchmark
def backgrounds(bench: Bench) -> Iterator[Row]:
    """What the starter text gains over the word lists alone, and what a large background does for an empty server."""
    lines = [tokenize(line) for line in starter_lines()]
    fourgrams = Counter(tuple(tokens[at : at + 4]) for tokens in lines for at in range(len(tokens) - 3))
    once = sum(times == 1 for times in fourgrams.values()) / fourgrams.total()
    yield Row("Starter 4-grams that occur once", f"{once:.1%}", target="≥ 90%", met=once >= 0.9)
    lists_alone = Background(learn_lines(Corpus(4, "word"), ["。"]), [])
    for size in (0, 1000):
        for train, dev, pairs in (("zh-train", "zh-dev", "zh-swap"), ("en-train", "en-dev", "en-swap")):
            sides = server_of(bench, train, size), lists_alone.beneath(_server(bench, train, size))
            ours, bare = (
                f"perplexity {score_text(side, bench.lines(dev)).perplexity:,.0f}, "
                f"{_error(score_pairs(side, _pairs(bench, pairs))):.1f}% wrong"
                for side in sides
            )
            yield Row(f"{dev} and {pairs}, {size:,}", ours, f"without the starter text: {bare}")
    large = Background.from_starter()
    learn_lines(large.corpus, bench.lines("zh-train"))
    errors = [_error(score_pairs(large.beneath(Corpus(4, "word")), _pairs(bench, name))) for name in CHINESE_SETS]
    target = mean(map(_error, _scores(bench, 100_000)))
    yield Row("Empty server over zh-train", _figures(errors), target=f"≤ {target:.1f}", met=mean(errors) <= target)


@benchmark
def suggesting(bench: Bench) -> Iterator[Row]:
    knowledge, random, hits = server_of(bench, "zh-train", 100_000), Random(0), []
    for line in bench.lines("zh-dev"):
        if cuts := [at for at in range(1, len(line)) if is_han(line[at - 1]) and is_han(line[at])]:
            at = random.choice(cuts)
            hits.append(any(offer.text[0] == line[at] for offer in suggest(knowledge, line[:at], 5).suggestions))
    yield Row("Next character in five suggestions", f"{mean(hits):.1%}", target="≥ 46%", met=mean(hits) >= 0.46)


def _continues(knowledge: Knowledge, prompt: str, random: Random) -> bool:
    try:
        return bool(continue_text(knowledge, prompt, random).added.strip())
    except Problem:
        return False


@benchmark
def continuing(bench: Bench) -> Iterator[Row]:
    for language in ("zh", "en"):
        lines, random = bench.lines(f"{language}-dev")[:PROMPTS], Random(0)
        for size in (0, 100_000):
            knowledge = server_of(bench, f"{language}-train", size)
            share = mean(_continues(knowledge, line[: random.randint(1, len(line))], random) for line in lines)
            yield Row(f"{language}-dev prompts continued, {size:,}", f"{share:.1%}", target="≥ 99%", met=share >= 0.99)
        replies = (reply_to(knowledge, line, random) for line in lines)
        share = mean(bool(reply and reply.topic and reply.topic in fold(reply.text)) for reply in replies)
        yield Row(f"{language}-dev replies with a topic word", f"{share:.1%}", target="≥ 95%", met=share >= 0.95)
