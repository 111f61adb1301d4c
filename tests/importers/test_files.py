"""Encodings, archives, limits and damage."""

import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.importers.entries import MAX_LINE, Format
from bot.importers.json_cursor import Cursor
from bot.problems import Problem
from tests.importers.helpers import SAID, SAMPLES, read, sample, staged, texts

NAMES = sorted(path.name for path in SAMPLES.iterdir())
TRADITIONAL = ["這個遊戲真的很好玩", "我們週末一起去爬山吧", "記得帶水和雨傘"]


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030", "big5"])
def test_encodings(encoding):
    data = "\r\n".join(TRADITIONAL).encode(encoding)
    assert texts(data) == texts(data, encoding=encoding) == TRADITIONAL


def test_archives_and_folders(tmp_path):
    assert texts(gzip.compress(sample("qq.txt").encode())) == SAID
    files = {"a.txt": "一\n".encode(), "b.txt.gz": gzip.compress("二\n".encode()), "c.png": b"\x89PNG", ".hidden": b"x"}
    (tmp_path / "export/inner").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "export/inner" / name).write_bytes(content)
    for export in (tmp_path / "export", zipped(**files)):
        assert texts(export) == ["一", "二"]
        assert staged(export).ignored_files == 1


def test_an_archive_of_several_channels_needs_one_named():
    other = sample("discord.json").replace("3444", "3555").replace("general", "mods").replace("好的", "秘密")
    export = zipped(**{"a.json": sample("discord.json"), "b.json": other})
    with pytest.raises(Problem, match="several chats"):
        read(export)
    assert texts(export, chats=("#general",)) == SAID


BAD = {
    "binary": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, {}, "chat: This is not a text file"),
    "bad byte": ("好\n好\n".encode() + b"\xff\n", {"encoding": "utf-8"}, "chat, line 3: .*--encoding"),
    "late bad byte": ("好的\n".encode() * 40_000 + b"\xff\n", {}, "line 40001: .*--encoding"),
    "no such encoding": ("好", {"encoding": "hex"}, "no encoding hex"),
    "cut JSON": (sample("discord.json")[:700], {}, r"line \d+: The file breaks off"),
    "cut JSON Lines": (sample("lines.jsonl")[:-9], {}, "line 5: The file breaks off"),
    "broken JSON Lines": ('{"text": "a"}\n{"text" "b"}\n{"text": "c"}\n', {}, "line 2: This is not valid JSON"),
    "cut CSV in quotes": (sample("table.csv")[:-4], {}, "line 6: The file breaks off"),
    "cut CSV row": ("user,text,date\na,hi,2024-01-13\nb,h", {}, "line 3: The file breaks off"),
    "shifted CSV row": ("user,text,date\na,hi,you,2024-01-13\n", {}, "line 2: .*more cells"),
    "cut TXT": (sample("discord.txt")[:300], {}, "breaks off"),
    "cut gzip": (gzip.compress(b"hello\n" * 99)[:-9], {}, "archive is damaged"),
    "cut zip": (zipped(a="hello")[:-30], {}, "archive is damaged"),
    "spreadsheet": (zipped(**{"[Content_Types].xml": ""}), {}, "save it as CSV"),
    "web page": ("<!DOCTYPE html>\n<p>hi", {}, "export the chat as JSON"),
    "long line": ("好\n" + "a" * (MAX_LINE + 1), {}, "line 2: .*100,000 characters"),
    "long JSON text": ('[\n{"text": "' + "a" * 20 * MAX_LINE, {}, "line 2: .*100,000 characters"),
    "deep JSON": ('[{"text": ' + "[" * 101 + "]" * 101 + "}]", {}, "nested 100 deep"),
    "very deep JSON": ('{"a":' * 50_000, {}, "nested 100 deep"),
    "too large": (gzip.compress(b"a\n" * (1 << 20)), {"max_unpacked": 1000}, "import it in parts"),
    "zip bomb": (zipped(a=b"\n" * (33 << 20)), {}, "250 times its size"),
    "wrong format": ("好的\n", {"format": Format.QQ}, "leave --format out"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_with_its_place(case):
    content, options, message = BAD[case]
    with pytest.raises(Problem, match=message):
        read(content, **options)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.text(max_size=8) | st.sampled_from(["message", "1710000000", "311111111111111111"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text", "id", "name"]), inner),
    max_leaves=6,
)


@given(st.lists(JSON_VALUES, max_size=4), st.integers(1, 9))
def test_json_reads_the_same_wherever_chunks_end(values, size):
    text = json.dumps(values, indent=1)
    cursor = Cursor(iter([text[start : start + size] for start in range(0, len(text), size)]))
    assert cursor.peek() == "["
    assert [cursor.value() for _step in cursor.elements()] == values


def gives_messages_or_a_problem(content, **options):
    try:
        messages = read(content, **options)
    except Problem as problem:
        assert str(problem).strip()
    else:
        assert all(message.text and abs(message.key) < 1 << 63 for message in messages)
        assert all(abs(message.time or 0) < 1 << 63 and abs(message.author or 0) < 1 << 63 for message in messages)


NOISE = st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"\t", b"[", b"}", b"\0", b"9" * 30, b"\\ud800"])
EDITS = st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 30), NOISE), min_size=1, max_size=4)


@pytest.mark.parametrize("name", [*NAMES, "gzip", "zip"])
@given(edits=EDITS, format=st.none() | st.sampled_from(Format))
def test_no_damage_crashes_a_reader(name, edits, format):
    packed = {"gzip": gzip.compress(sample("qq.txt").encode(), mtime=0), "zip": zipped(a=sample("qq.txt"))}
    data = bytearray(packed.get(name) or sample(name).encode())
    for place, length, noise in edits:
        start = place % (len(data) + 1)
        data[start : start + length] = noise
    gives_messages_or_a_problem(bytes(data), format=format, encoding="utf-8")


@pytest.mark.parametrize("name", ["discord.json", "telegram.json"])
@given(data=st.data())
def test_no_value_of_another_type_crashes_a_reader(name, data):
    export = json.loads(sample(name))
    for target in (export["messages"][0], export):
        keys = sorted({*target, "inlineEmojis", "via_bot"})
        target.update(data.draw(st.dictionaries(st.sampled_from(keys), JSON_VALUES, max_size=2)))
    gives_messages_or_a_problem(export, encoding="utf-8")
