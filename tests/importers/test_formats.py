import json
from datetime import UTC, datetime

import pytest

from bot.importers.dates import parse_date
from bot.importers.entries import Format, Skip
from bot.problems import Problem
from tests.importers.helpers import SAID, read, sample, staged, texts

FORMATS = {
    "discord.json": Format.DISCORD_JSON,
    "discord.csv": Format.DISCORD_CSV,
    "discord.txt": Format.DISCORD_TXT,
    "telegram.json": Format.TELEGRAM,
    "qq.txt": Format.QQ,
    "markov.json": Format.MARKOV_DISCORD,
    "table.csv": Format.CSV,
    "table.tsv": Format.TSV,
    "lines.jsonl": Format.JSONL,
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_known_by_its_content_and_gives_only_what_was_said(name):
    assert staged(sample(name)).files[0].format == FORMATS[name]
    assert texts(sample(name)) == texts(sample(name), name) == texts(sample(name), format=FORMATS[name]) == SAID
    assert texts("\ufeff" + sample(name).replace("\n", "\r\n")) == SAID


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"markov.json"}))
def test_authors_and_times_are_kept(name):
    messages = read(sample(name))
    assert messages[0].author == messages[2].author != messages[1].author
    assert 120_000 <= messages[2].time - messages[0].time <= 122_000
    assert len({message.key for message in messages}) == 5


@pytest.mark.parametrize(
    "lines",
    [
        ["好的,没问题", "行,明天见", "不,后天"],
        ["text, me later", "ok, will do", "fine, bye"],
        ["name, message", "what do you mean", "nothing"],
        ["[doge]", "[1] first", "[2] second"],
        ["[1, 2, 3]"],
        ['["a", "b"] is a list', "really"],
        ['{"message": "hi"}', "what is this", "some json"],
        ["{笑}", "好"],
        ['"quoted', "words", 'here"'],
        ["message", "content"],
        ["a\tb", "c\td"],
        ["2024-03-15 09:30:00 开会", "2024-03-16 09:30:00 放假"],
    ],
)
@pytest.mark.parametrize("name", ["chat", "chat.txt"])
def test_plain_lines_are_not_mistaken_for_another_format(lines, name):
    assert texts("\n".join(lines) + "\n", name) == [line.replace("\t", " ") for line in lines]


@pytest.mark.parametrize(
    "table",
    [
        "Author;TEXT\na;好的\nb;走吧, 吃饭\n",
        'sep=,\nExported chat\n\n author , Text \n\na, 好的\n,\nb, "走吧, 吃饭"\n\n',
        "发送者|内容|\na|好的|\nb|走吧, 吃饭|\n",
        'author,text\na,好的\nauthor,text\nb,"走吧, 吃饭"',
        "AuthorID;Author;Date;Content;Attachments;Reactions;\n"
        '"1";"a";"08-Jan-20 12:12 AM";"好的";"";"";\n"2";"b";"08-Jan-20 12:13 AM";"走吧, 吃饭";"";"";\n',
        "localId,TalkerId,Type,IsSender,CreateTime,StrContent,StrTime\n"
        '1,7,1,0,1710000000,好的,x,more\n2,7,3,0,1710000001,<msg/>,x\n3,7,1,1,1710000002,"走吧, 吃饭",x\n',
    ],
)
def test_tables_as_people_save_them(table):
    assert texts(table) == ["好的", "走吧, 吃饭"]


def test_a_last_column_keeps_separators_that_were_not_quoted():
    assert texts("author,text\na,好的,走吧\nb,行\n") == ["好的,走吧", "行"]


def test_tsv_without_quoting_keeps_its_quotation_marks():
    assert texts('user\ttext\na\t"yes" he said\nb\t"no\nc\tfine\n') == ['"yes" he said', '"no', "fine"]


def test_an_unknown_text_column_must_be_named():
    table = "who,said\na,好的\nb,走吧\n"
    with pytest.raises(Problem, match=r"2 \(said\).*--column"):
        read(table, "chat.csv")
    with pytest.raises(Problem, match="--column"):
        read("2024-01-13,a,好的\n2024-01-14,b,走吧\n2024-01-15,a,行\n")
    with pytest.raises(Problem, match="--column"):
        read('{"said": "好的"}\n')
    assert texts(table, column="Said") == texts("a,好的\nb,走吧\n", column="2") == ["好的", "走吧"]
    assert texts('{"said": "好的"}\n{"said": 666}\n', column="said") == ["好的", "666"]


def test_what_is_skipped_is_counted_by_cause():
    assert +staged(sample("discord.json")).skipped == {Skip.SYSTEM: 1, Skip.BOT: 1}
    assert +staged(sample("telegram.json")).skipped == {Skip.SYSTEM: 1, Skip.FORWARDED: 1}
    assert +staged(sample("qq.txt")).skipped == {Skip.SYSTEM: 1, Skip.NO_WORDS: 1}


def test_discord_exports_lose_resolved_names_and_regain_custom_emoji():
    export = json.loads(sample("discord.json"))
    export["messages"] = [
        export["messages"][0]
        | {
            "content": "hi @Member B see #off-topic now :cat: :dog: ||in #mods|| https://example.org/a:bc:d 12:30:45",
            "mentions": [{"nickname": "Member B"}],
            "inlineEmojis": [{"id": "355555555555555555", "name": "cat", "isAnimated": False}],
        }
    ]
    assert texts(export) == ["hi\nsee\nnow <:cat:355555555555555555>\n12:30:45"]


def test_an_export_with_several_chats_needs_one_named():
    def chat(name, id, text):
        return {"messages": [{"type": "message", "date_unixtime": "1710000000", "text": text}], "name": name, "id": id}

    account = {"contacts": {"list": [{"name": "x"}]}, "chats": {"list": [chat("群", 1, "公开"), chat("私", 2, "秘密")]}}
    with pytest.raises(Problem, match=r"--chat: 群 \(1\), 私 \(2\)"):
        read(account)
    with pytest.raises(Problem, match="no chat 别的"):
        read(account, chats=("别的",))
    assert texts(account, chats=("群",)) == texts(account, chats=("1",)) == ["公开"]
    assert staged(account, chats=("群",)).skipped[Skip.OTHER_CHAT] == 1

    qq = sample("qq.txt") + sample("qq.txt").split("\n", 1)[1].replace("示例群", "私聊").replace("好的", "秘密")
    with pytest.raises(Problem, match="示例群, 私聊"):
        read(qq)
    assert texts(qq, chats=("示例群",)) == SAID


@pytest.mark.parametrize(
    "written",
    [
        *["2024-03-15 21:05", "2024/3/15 21:05:00", "2024年3月15日 下午9:05", "15.03.2024 21:05", "3/15/24 9:05 PM"],
        *["15-Mar-24 09:05 PM", "Friday, March 15, 2024 9:05 pm", "２０２４-０３-１５ ２１:０５", "45366.87847222"],
    ],
)
def test_date_spellings(written):
    when = parse_date(written)
    assert (when.day_first or when.month_first) == datetime(2024, 3, 15, 21, 5).timestamp() * 1000


@pytest.mark.parametrize(
    "written", ["1710536700", "1710536700000", "2024-03-16T05:05:00.0000000+08:00", "2024/3/15 21:05 UTC"]
)
def test_dates_with_a_zone(written):
    assert parse_date(written).day_first == datetime(2024, 3, 15, 21, 5, tzinfo=UTC).timestamp() * 1000


def test_an_ambiguous_date_follows_the_file_or_the_option_and_is_never_guessed():
    table = "date,text\n01/02/2024,好的\n"
    assert read(table)[0].time is None
    assert read(table + "13/02/2024,走吧\n")[0].time == datetime(2024, 2, 1).timestamp() * 1000
    assert read(table, dates="month-first")[0].time == datetime(2024, 1, 2).timestamp() * 1000
