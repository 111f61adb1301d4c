import pytest

from bot.render import answers as render
from bot.render.numbers import one_in, percent
from bot.render.probability import probability
from bot.render.styles import DISCORD, TERMINAL
from bot.service import answers
from tests.support import teach


@pytest.mark.parametrize(
    ("chance", "text"),
    [(1, "100%"), (0.256, "26%"), (0.0123, "1.2%"), (0.000123, "1 in 8,100"), (1e-40, "1 in 1.0×10⁴⁰")],
)
def test_no_chance_reads_as_zero(chance, text):
    assert percent(chance) == text


def test_rounding_carries_into_the_exponent():
    assert one_in(-11.9999) == "1 in 1.0×10¹²"
    assert one_in(-2000.5) == "1 in 3.2×10²⁰⁰⁰"


def test_text_cannot_act_on_discord_or_on_a_terminal():
    assert DISCORD.text("# [a](https://b) ||c|| <@1> <:ok_cat:12>") == (
        "\\# \\[a\\](https:\u200b//b) \\|\\|c\\|\\| \\<@1> <:ok_cat:12>"
    )
    assert TERMINAL.text("a\x1b[2Jb\nc\u202e") == "a\ufffd[2Jb c\ufffd"


@pytest.mark.parametrize("piece", ["*", "|_", "𰻞", "😂", "x", "很长的句子 ", "<:a_b:1>", "@everyone"])
async def test_the_longest_texts_fit_in_a_discord_message(server, piece):
    text = (piece * 1500)[:1500]
    await teach(server, f"好 {text}", f"好 {text[:300]}")
    five = "|".join(f"{n}{text.replace('|', '')[:290]}" for n in range(5))
    shown = [
        render.continuation(await answers.continue_text(server, text, length="long"), DISCORD),
        render.suggestions(await answers.suggest(server, text), DISCORD),
        render.suggestions(await answers.suggest(server, "好"), DISCORD),
        render.comparison(await answers.compare(server, five), DISCORD),
        probability(await answers.probability(server, text), DISCORD),
        probability(await answers.probability(server, text, "count"), DISCORD),
    ]
    assert all(0 < DISCORD.size(reply) <= 2000 for reply in shown)


async def test_a_comparison_names_the_winner_the_evidence_and_the_difference(server):
    await teach(server, *["今天早上吃锅包肉"] * 4, author=1)
    await teach(server, "今天早上吃锅包肉", author=2)
    shown = render.comparison(await answers.compare(server, "今天早上吃黑板 | 今天早上吃锅包肉"), DISCORD)
    assert shown.startswith("**“今天早上吃锅包肉” is ")
    for part in ("5 against 0", "● 今天早上吃**锅包肉**", "○ 今天早上吃**黑板**", "5 messages · 2 speakers", "1 in "):
        assert part in shown
