"""A blind reading of continuations, ours shuffled with markovify's.

python -m benchmarks.reading sheet CORPORA PROMPTS FOLDER   writes sheet.txt and key.json
python -m benchmarks.reading tally FOLDER                   reads accepted.txt: the numbers of the good lines
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks import peers
from benchmarks.harness import Bench
from benchmarks.quality import server_of
from bot.language.continuation import continue_text
from lm import tokenize

SIZES = (0, 1000, 100_000)


def _markovify(bench: Bench, size: int, prompts: list[str]) -> list[str | None]:
    if not size:
        return [None] * len(prompts)
    markovify = peers.package("markovify")
    model = markovify.Text(None, parsed_sentences=list(filter(None, map(tokenize, bench.lines("zh-train")[:size]))))
    return [peers.markovify_continuation(model, prompt) for prompt in prompts]


def write_sheet(corpora: Path, prompt_file: Path, folder: Path) -> None:
    bench, prompts = Bench(corpora, folder, "zh-train", "zh-dev"), prompt_file.read_text("utf-8").split()
    random.seed(0)  # markovify draws from the global generator
    outputs: list[tuple[str, str | None]] = []
    for size in SIZES:
        knowledge = server_of(bench, "zh-train", size)
        outputs += [
            (f"jiehua {size}", continue_text(knowledge, prompt, random.Random(prompt)).text) for prompt in prompts
        ]
        outputs += [(f"markovify {size}", text) for text in _markovify(bench, size, prompts)]
    random.shuffle(outputs)
    folder.mkdir(parents=True, exist_ok=True)
    sheet = "".join(f"{number} {text}\n" for number, (_source, text) in enumerate(outputs) if text)
    (folder / "sheet.txt").write_text(sheet, "utf-8")
    (folder / "key.json").write_text(json.dumps([source for source, _text in outputs]))


def tally(folder: Path) -> None:
    """No answer counts as a bad one."""
    accepted = set(map(int, (folder / "accepted.txt").read_text().split()))
    labels = defaultdict(list)
    for number, source in enumerate(json.loads((folder / "key.json").read_text())):
        labels[source].append(number in accepted)
    for source, good in sorted(labels.items()):
        print(f"{source}: {mean(good):.0%} of {len(good)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("sheet", "tally"))
    parser.add_argument("paths", type=Path, nargs="+")
    options = parser.parse_args()
    if options.action == "sheet":
        write_sheet(*options.paths)
    else:
        tally(*options.paths)
