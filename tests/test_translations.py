"""The catalogues against the source, and both front ends in Chinese."""

import argparse
import re
from string import Formatter

import pytest
from discord import AppCommandType

from bot.i18n import LANGUAGES, catalogue, language_of, speaking
from bot.locales import update
from bot.render import answers as render
from bot.render import trends as render_trends
from bot.render.numbers import one_in
from bot.render.probability import probability
from bot.render.styles import DISCORD
from bot.service import answers, trends
from bot.terminal import build_parser
from bot.terminal.parser_words import translate_argparse
from tests.discord_app.conftest import world  # noqa: F401
from tests.locales import reading_in
from tests.support import jiehua, teach

CHINESE = LANGUAGES[1:]
HAN = re.compile("[\u4e00-\u9fff]")
REMEDY = "Run python -m bot.locales.update, and see docs/translating.md."


def forms(text):
    return (text,) if isinstance(text, str) else tuple(text)


def slots(text):
    named = {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name is not None}
    return named | set(re.findall(r"%(?:\(\w+\))?[sr]", text))


def typed_words(text):
    """Commands, flags and settings, which must be typed as they are."""
    return set(re.findall(r"(?<=`)(?:/|jiehua )[a-z]+(?: [a-z]+)?|--[a-z-]+|\b[A-Z]+_[A-Z_]+", text))


def english_in(reply):
    """Runs of English words outside code."""
    return re.findall(r"[A-Za-z]{2,} [a-z]{2,}", re.sub("`[^`]*`", "", reply))


@pytest.fixture(scope="module")
def marked():
    return {forms(entry.id) for entry in update.template() if entry.id}


@pytest.fixture(params=CHINESE)
def entries(request):
    return [entry for entry in update.read(request.param) if entry.id]


def test_no_entry_is_missing_stale_empty_or_fuzzy(entries, marked):
    assert {forms(entry.id) for entry in entries} == marked, REMEDY
    assert [entry.id for entry in entries if update.is_unfinished(entry)] == [], REMEDY


def test_translations_keep_their_slots_and_what_is_typed(entries):
    for entry in entries:
        english, (chinese,) = forms(entry.id)[-1], forms(entry.string)
        assert (slots(chinese), typed_words(chinese)) == (slots(english), typed_words(english)), english


@pytest.mark.parametrize(("language", "charset"), [("zh_CN", "gb2312"), ("zh_TW", "big5")])
def test_each_catalogue_keeps_to_its_script(language, charset):
    characters = set(HAN.findall("".join(catalogue(language).values())))
    assert characters and not [character for character in characters if not character.encode(charset, "ignore")]


@pytest.mark.parametrize("language", CHINESE)
def test_the_compiled_catalogue_is_current(language):
    written = {forms(entry.id)[0]: forms(entry.string)[0] for entry in update.read(language) if entry.id}
    assert catalogue(language) == written, REMEDY


@pytest.mark.parametrize(
    ("locale", "language"),
    [("zh-CN", "zh_CN"), ("zh_SG.UTF-8", "zh_CN"), ("zh-TW", "zh_TW"), ("zh_HK.Big5", "zh_TW"), ("ja", "en")],
)
def test_a_locale_picks_its_catalogue(locale, language):
    assert language_of(locale) == language


@pytest.mark.parametrize(
    ("log10", "expected"),
    [
        (-3.91, ["1 in 8,100", "8,100分之一", "8,100分之一"]),
        (-3.9999, ["1 in 10,000", "1万分之一", "1萬分之一"]),
        (-5.86, ["1 in 720,000", "72万分之一", "72萬分之一"]),
        (-8.83, ["1 in 680 million", "6.8亿分之一", "6.8億分之一"]),
    ],
)
def test_large_numbers_are_counted_as_each_language_counts(log10, expected):
    for language, text in zip(LANGUAGES, expected, strict=True):
        with speaking(language):
            assert one_in(log10) == text


def descendants(payload):
    yield payload
    for option in payload.get("options", []):
        yield from descendants(option)


@pytest.mark.parametrize("locale", ["zh-CN", "zh-TW"])
async def test_the_command_tree_is_localised_within_discords_limits(world, locale):  # noqa: F811
    tree = world.bot.tree
    for command in tree.get_commands():
        payload = await command.get_translated_payload(tree, tree.translator)
        if payload["type"] == AppCommandType.message.value:
            name = payload["name_localizations"][locale]
            assert HAN.search(name) and len(name) <= 32
            continue
        for part in descendants(payload):
            description = part["description_localizations"][locale]
            assert HAN.search(description) and len(description) <= 100 and len(part["description"]) <= 100
            assert not part.get("name_localizations")
            if part["name"] != "format":  # whose choices are names, such as csv
                for choice in part.get("choices", []):
                    assert 0 < len(choice["name_localizations"][locale]) <= 100


@pytest.mark.parametrize(
    ("locale", "buttons", "counted", "remedy"),
    [
        ("zh-CN", ["换一个", "接着说"], "3 条消息", "请用 | 分隔"),
        ("zh-TW", ["換一個", "繼續說"], "3 則訊息", "請以 | 分隔"),
    ],
)
async def test_a_chinese_reader_gets_chinese_replies_buttons_and_errors(world, locale, buttons, counted, remedy):  # noqa: F811
    async def ask(command, **options):
        return (await world.owner.slash(world.general, command, **options)).response

    await teach(world.server, *["今晚吃火锅"] * 3, author=1, time=1_700_000_000_000)
    with reading_in(world.env, locale):
        continued = await ask("continue", text="今晚吃")
        assert [button["label"] for button in continued.components[0]["components"]] == buttons
        copy = (await world.bob.click(continued, label=buttons[0])).response
        assert [button["label"] for button in copy.components[0]["components"]] == buttons
        assert remedy in (await ask("compare", text="火锅")).content
        assert counted in (await ask("trend", text="火锅")).attachments[0].description
        replies = [await ask(command, text="火锅 | 烧烤") for command in ("compare", "next", "prob", "trend")]
        replies += [await ask(command) for command in ("top", "stats", "help", "setup", "admin status", "privacy show")]
    assert counted in replies[0].content
    assert [english_in(reply.content) for reply in replies] == [[]] * len(replies)
    assert "3 messages" in (await ask("stats")).content


@pytest.mark.parametrize("piece", ["*", "😂", "很长的句子 "])
async def test_the_longest_replies_fit_a_message_in_every_language(server, piece):
    text = (piece * 1500)[:1500]
    await teach(server, f"好 {text}", f"好 {text[:300]}", time=1_700_000_000_000)
    five = "|".join(f"{n}{text[: 290 - 50 * n]}" for n in range(5))
    asked = [
        (render.continuation, await answers.continue_text(server, text, length="long")),
        (render.suggestions, await answers.suggest(server, text)),
        (render.comparison, await answers.compare(server, five)),
        (probability, await answers.probability(server, text)),
        (probability, await answers.probability(server, text, "count")),
        (render_trends.trend, await trends.trend(server, five)),
    ]
    for language in LANGUAGES:
        with speaking(language):
            assert max(DISCORD.size(show(answer, DISCORD)) for show, answer in asked) <= 2000


@pytest.mark.parametrize(("locale", "expected"), [("zh_CN.UTF-8", "请用 | 分隔"), ("zh_TW.UTF-8", "請以 | 分隔")])
def test_the_terminal_follows_the_system_locale(locale, expected):
    assert expected in jiehua("compare", "火锅", LANG=locale).stderr
    assert jiehua("--help", LANG=locale).stdout.startswith("用法：")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["--help"], "显示帮助并退出"), (["prob"], "错误：缺少必需的参数"), (["stats", "-x"], "无法识别的参数：-x")],
)
def test_argparse_speaks_chinese_too(arguments, expected, capsys, monkeypatch):
    monkeypatch.setattr(argparse, "_", argparse._)  # to put it back afterwards
    translate_argparse()
    with speaking("zh_CN"), pytest.raises(SystemExit):
        build_parser().parse_args(arguments)
    shown = "".join(capsys.readouterr())
    assert shown.startswith("用法：") and expected in shown
