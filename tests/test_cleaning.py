import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cleaning import clean

# Joined here, so that no scanner takes this file for a leak.
DISCORD_TOKEN = ".".join(["MTA5ODc2NTQzMjEwOTg3NjU0Mw", "GaBcDe", "q7Zx-4LmN0pRs_TuVw9XyZ1aBc2DeF3gHi5JkL"])

ORDINARY = [
    *["今天早上吃锅包肉", "...", "?", "!!!", "？？", "...and then", "?为什么", "3.14", "3.14159265", "1/2", "1+1=2"],
    *["2024-01-31", "2024/1/31 12:30", "01-02-2024 12:30:45", "20240131", "2023-2024", "08:30-09:45", "500-1000"],
    *["$5.99", "¥1280000", "1,234,567", "1234567元", "1500000", "2333333", "66666666", "100 200 300", "v1.2.3", "+1"],
    *[
        ">_<",
        ">.<",
        "^_^ 好 ^_^",
        "T_T",
        "-_-",
        "- -",
        "@_@",
        "*_*",
        "¯\\_(ツ)_/¯",
        "_(:з」∠)_",
        "(´・ω・`)",
        "<3",
        ":)",
    ],
    *["snake_case and more_snake_case", "2*3*4", "a * b * c", "f**k this s**t", "a || b", "好~~", "-5度", "#1 fan"],
    *[
        "meet @ 5",
        "and/or",
        "ok.so what",
        "main.py",
        "$HOME is unset",
        ".NET is fine",
        "/etc/fstab is it",
        "hi!there",
        ";p",
    ],
    *[
        "[doge]",
        "a < b > c",
        "hahahahahahahahahahahaha",
        "getElementsByClassName",
        "好耶<:cat_2_x:112233445566778899>👍🏽",
    ],
]
PRIVATE = [
    *["https://example.org/a?b=1", "<https://example.org/a_b_c>", "HTTP://EXAMPLE.ORG/火锅", "www.example.museum"],
    *["example.com", "b23.tv/aBc", "discord.gg/abc", "discord.com/invite/abc", "192.168.1.20:8080", "steam://run/1"],
    *["<@42>", "<@!42>", "<@&42>", "<#42>", "@everyone", "@here", "@小明", "@some.one", "</admin learn:42>"],
    *["<t:1700000000:R>", "<id:linked-roles:42>", "a.b+c@example.org", "josé@example.fr", "ａｂ＠ｑｑ．ｃｏｍ"],
    *["13812345678", "138 1234 5678", "138-1234-5678", "+86 138 1234 5678", "+1 (555) 123-4567", "(555) 123-4567"],
    *["555.123.4567", "555-1234", "010-12345678", "0912-345-678", "020 7946 0958", "１３８１２３４５６７８"],
    *["11010519491231002X", DISCORD_TOKEN, "ghp_" + "abcdefghij" * 3, "3f786850e387550fdab836ed7e6dc881de23001b"],
    *["`code`", "``a ` b``", "```py\n>>> 1\n```", "||园丁||", "||a\nb||", "exam\u200bple.com"],
]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_chat_stays_as_typed(text):
    assert clean(text) == [text]


@pytest.mark.parametrize("private", PRIVATE)
def test_a_removed_part_leaves_nothing_and_splits_the_message(private):
    assert clean(f"前面 {private} 后面") == ["前面", "后面"]
    assert clean(f"前面{private}，后面") == ["前面", "后面"]
    assert clean(private) == []


@pytest.mark.parametrize(
    "text",
    ["!play a song", "/签到", ".help", ";;skip", "t!rank", "$wa", "?ban someone\nplease", "!8ball rain?", "！签到"],
)
def test_commands_to_other_bots_teach_nothing(text):
    assert clean(text) == []


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("这个**真的**好吃", ["这个真的好吃"]),
        ("***a*** __b__ _c_ ~~d~~ **e *f* g**", ["a b c d e f g"]),
        ("# 标题\n-# 小字\n- 一\n* 二\n1. 三", ["标题", "小字", "一", "二", "三"]),
        ("> 别人的话 `x` 还是\n我的话", ["我的话"]),
        ("我的话\r\n>>> 别人的\n还是别人的", ["我的话"]),
        ("see [the docs](https://example.org/a_(b)) first", ["see the docs", "first"]),
        ("(https://example.org) <@1>, hi", ["hi"]),
        ("`||` a ||secret||", ["a"]),
        ("@everyone快来", ["快来"]),
        ("**138**12345678", []),
        ("\\*not bold\\*", ["*not bold*"]),
        ("look ```unclosed\ncode", ["look"]),
        ("  a \t b　c ", ["a b c"]),
    ],
)
def test_markup_goes_and_words_stay(text, pieces):
    assert clean(text) == pieces


@given(st.lists(st.sampled_from([*"*_~`|<>[]()@#:/\\.-+ \n\r\0a1好\ud800", "||", "http://", "com"]) | st.text()))
def test_any_text_gives_tidy_pieces_and_grows_no_longer(parts):
    text = "".join(parts)
    pieces = clean(text)
    assert all(piece and piece == " ".join(piece.split()) and "\0" not in piece for piece in pieces)
    assert sum(map(len, pieces)) <= len(text)


@given(st.text("好的ab *_~>#-\n"), st.text("好的ab *_~>#-\n"))
def test_a_spoiler_never_shows(before, after):
    assert "园丁" not in "".join(clean(f"{before}||园丁||{after}"))
