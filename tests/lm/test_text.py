import sys
import unicodedata
from pathlib import Path

import jieba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lm import detokenize, text, tokenize
from lm.text import UNITS, characters, compose, cut, fold, is_emoji, is_han, is_word, respellings, spellings

STARTER = Path(__file__).parents[2] / "bot" / "starter"
FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
AWKWARD = [
    *"aZ19 \n\0'’-_.,:，！…—<>\"()你這裡著么⿰Ａ１İßΣｶﾞก\u0301\u0316\u200d\u200b\ufe0f\u20e3\ud800\uf900👍🏽🇨🇳",
    *("<:Cat:12>", "1,000", "𠮷", FAMILY),
]
any_text = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=20).map("".join)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("今天早上吃锅包肉", "今天 早上 吃 锅包肉"),
        ("Don’t use Café-WiFi, OK?", "don't use café-wifi , ok ?"),
        ("ＡＢＣ１２３，好！", "abc123 , 好 !"),
        ("3.14 at 12:30 for 1,000 or 1,2", "3.14 at 12:30 for 1,000 or 1 , 2"),
        ("今天Python写的……wait...", "今天 python 写 的 …… wait ..."),
        ("好耶<:mochi_cat:112233445566778899>👍🏽", "好 耶 <:mochi_cat:112233445566778899> 👍🏽"),
        (f"{FAMILY}{SCOTLAND}🇨🇳🇯🇵❤\ufe0f", f"{FAMILY} {SCOTLAND} 🇨🇳 🇯🇵 ❤\ufe0f"),
        ("top1\ufe0f\u20e3#\ufe0f\u20e3", "top 1\ufe0f\u20e3 #\ufe0f\u20e3"),
        ("<s> </s>", "< s > < / s >"),
        ("過去\0過去", "过去 过去"),
        ("\ufeff好\u200b\ufe0f\u202e\t吃", "好 吃"),
        ("안녕 мир", "안녕 мир"),
        (" \n", ""),
    ],
)
def test_tokens(typed, expected):
    assert tokenize(typed) == expected.split()


def test_characters_split_han_only():
    assert tokenize("吃飯 with 👍🏽", "char") == ["吃", "饭", "with", "👍🏽"]


def test_an_unknown_unit_is_refused():
    with pytest.raises(ValueError, match="'word' or 'char'"):
        tokenize("hi", "letter")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("這個遊戲", "这个游戏"),
        ("臺灣吃飯", "台湾吃饭"),
        ("為什麼看著裡面", "为什么看着里面"),
        ("效果顯著", "效果显著"),
        ("回覆", "回复"),
        ("打壞了這個", "打坏了这个"),
        ("ΟΔΟΣ", "οδος"),
        ("cafe\u0301", "CAFÉ"),
    ],
)
def test_script_and_case_match(one, other):
    assert tokenize(one) == tokenize(other)


@pytest.mark.parametrize("simplified", ["怎么打坏的", "显著", "原著", "著名", "乾隆"])
def test_simplified_text_is_left_alone(simplified):
    assert fold(simplified) == simplified
    assert fold("這" + simplified) == "这" + simplified


def test_fold_keeps_the_length_of_every_character():
    assigned = [c for c in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(c) not in ("Cn", "Co")]
    for start in range(0, len(assigned), 1000):
        typed = "|".join(assigned[start : start + 1000])
        assert len(fold(typed)) == len(compose(typed)), ascii(typed[0])


def test_han_is_cut_as_jieba_cuts_it(tmp_path):
    reference = jieba.Tokenizer()
    reference.tmp_dir = tmp_path
    lines = [line for path in sorted(STARTER.glob("zh-*.txt")) for line in path.read_text("utf-8").splitlines()[::10]]
    runs = "".join(c if is_han(c) else " " for c in fold(" ".join(lines))).split()
    assert len(runs) > 1000
    assert [cut(run) for run in runs] == [reference.lcut(run) for run in runs]


@settings(max_examples=400)
@given(any_text, st.sampled_from(UNITS), any_text)
def test_any_text_can_be_cut_traced_and_joined(typed, unit, after):
    folded = fold(typed)
    tokens = cut(folded, unit)
    assert len(folded) == len(compose(typed))
    assert " ".join(tokens).encode().decode().split() == tokens
    assert [c for c in "".join(tokens) if c.isalnum()] == [c for c in folded if c.isalnum()]
    assert list(map(len, spellings(typed, folded, tokens))) == list(map(len, tokens))
    assert [part for token in tokens for part in characters(token)] == cut(folded, "char")
    assert len(detokenize(tokens, after).replace(" ", "")) == len("".join(tokens))


@settings(max_examples=300)
@given(st.text("aZ019 \t\0\x7f-_'.,:<>!", max_size=14) | st.text('今天气好吃龘鿕 ,!?:;~()"。、“”《》【】', max_size=14))
def test_short_cuts_give_the_tokens_of_the_general_path(folded):
    assert [*cut(folded), "é"] == cut(folded + " é")


@pytest.mark.parametrize("unit", ["🇨", "\u0301\u0316", "的一是", "這", "👨\u200d", "1,", "⿰這", "<a:", "a'", "'é"])
def test_long_runs_lose_nothing(unit):
    """At this length, a step that takes quadratic time would stall the suite."""
    typed = unit * (60_000 // len(unit))
    folded = fold(typed)
    assert len(folded) == len(compose(typed))
    assert "".join(spellings(typed, folded, cut(folded))) == compose(typed).rstrip("\u200d")


def test_respellings_are_words_and_custom_emoji():
    typed = "這個 iPhone，好（<:Cat:1>）"
    pairs = respellings(typed, fold(typed), tokenize(typed))
    assert pairs == [("这个", "這個"), ("iphone", "iPhone"), ("<:cat:1>", "<:Cat:1>")]
    assert respellings("好，吃！", "好,吃!", ["好", ",", "吃", "!"]) == []


def test_kinds_of_token():
    tokens = ["吃", "ok", "42", "1\ufe0f\u20e3", "🇨🇳", "<:cat:1>", "!", ""]
    assert list(filter(is_word, tokens)) == tokens[:3]
    assert list(filter(is_emoji, tokens)) == tokens[3:6]
    assert list(filter(text.is_spaced, tokens)) == tokens[1:3]


@pytest.mark.parametrize(
    "typed",
    [
        "今天早上吃锅包肉，你呢？",
        "我喜欢python，你呢？",
        "ok，那就这样（大概3点）！",
        "他说“好”。",
        "好耶👍🏽👍🏽",
        "hello, world! it's $5 (or 10%)...",
        "he said 'no way' to the kids' \"big plan\"",
        "nice 👍🏽👍🏽 and/or fine",
        "run `ls` now",
        "안녕 친구!",
        "ไปไหน?",
    ],
)
def test_detokenize_reads_as_people_type(typed):
    tokens = tokenize(typed)
    assert detokenize(tokens) == typed


@pytest.mark.parametrize(
    ("after", "tokens", "expected"),
    [
        ("good", ["morning", "!"], " morning!"),
        ("good ", ["morning"], "morning"),
        ("今天早上吃", ["包子", ",", "好"], "包子，好"),
        ("今天吃", ["!"], "！"),
        ("今天吃", ["pizza", "!"], "pizza！"),
        ("well (", ["maybe", ")"], "maybe)"),
        ("好吧(大概", [")"], ")"),
        ('she said "', ["hi", '"', "twice"], 'hi" twice'),
        ("", [], ""),
    ],
)
def test_detokenize_goes_on_from_a_prompt(after, tokens, expected):
    assert detokenize(tokens, after) == expected
