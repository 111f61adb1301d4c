import io
import json
import os
import sys
from pathlib import Path

import pytest

from bot.importers import staging
from bot.service import importing
from bot.terminal import main
from tests.importers.helpers import SAID, SAMPLES
from tests.support import jiehua_json

SERVER = "300000000000000000"


@pytest.fixture
def run(capsys):
    Path("plain.txt").write_text("好的\n\n好的\nhttps://example.org\n", "utf-8")

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        out, error = capsys.readouterr()
        return error if status else json.loads(out)

    return run


def test_learn_list_and_undo(run):
    assert run("learn", SAMPLES / "qq.txt", "--dry-run")["sample"] == SAID
    learned = run("learn", "plain.txt")
    assert (learned["learned"], learned["skipped"], learned["reasons"]) == (2, 1, {"no_words": 1})
    assert [(found["name"], found["messages"]) for found in run("imports")["imports"]] == [("plain.txt", 2)]
    assert run("imports", "--undo", learned["import"]) == {"removed": 2}
    assert "no file missing.txt" in run("learn", "missing.txt")


def test_a_script_needs_yes_for_an_export_but_not_for_a_corpus(run):
    refusal = run("learn", "--server", SERVER, SAMPLES / "qq.txt")
    assert "--yes" in refusal
    assert "opt-outs" in refusal
    assert run("learn", "--server", SERVER, SAMPLES / "qq.txt", "--yes")["learned"] == 5
    assert run("learn", "--server", SERVER, "plain.txt")["learned"] == 2


@pytest.mark.parametrize(("answer", "imports"), [(b"y\n", 1), (b"\n", 0)])
def test_a_person_at_a_terminal_is_asked(run, monkeypatch, answer, imports):
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb", 0) as keys, os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(answer)
        run("learn", "--server", SERVER, "plain.txt")
    assert len(run("imports", "--server", SERVER)["imports"]) == imports


@pytest.mark.parametrize("name", ["qq.txt", "markov.json", "table.csv"])
def test_the_background_takes_text_and_refuses_chat(run, name):
    assert "chat export" in run("learn", "--background", SAMPLES / name)
    assert run("learn", "--background", "plain.txt")["learned"] == 2
    assert len(run("imports", "--background")["imports"]) == 1
    assert run("imports")["imports"] == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["plain.txt", "-"])
def test_a_full_disk_gets_a_sentence(run, monkeypatch, name):
    monkeypatch.setattr(importing, "nameless_file", lambda _server: Path("/dev/full").open("r+b"))  # noqa: SIM115
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"hello")))
    assert "disk space" in run("learn", name)


def test_a_full_temporary_folder_gets_a_sentence(run, monkeypatch):
    class Cramped(staging.Tally):
        def __init__(self):
            super().__init__()
            self._database.execute("PRAGMA max_page_count = 2")

    monkeypatch.setattr(staging, "Tally", Cramped)
    Path("chat.csv").write_text("date,content\n" + "".join(f"2024-03-15,hi {n}\n" for n in range(999)), "utf-8")
    assert "disk is full" in run("learn", "chat.csv")


def test_half_an_emoji_in_json_passes_the_check(run):
    Path("cut.jsonl").write_text('{"text": "hi \\ud83d there"}\n', "utf-8")
    assert run("learn", "cut.jsonl")["learned"] == 1
    assert main(["check"]) == 0


def test_standard_input_under_an_ascii_locale():
    result = jiehua_json("learn", "-", "--dry-run", stdin="今天早上吃锅包肉\n", LC_ALL="C", PYTHONUTF8="0")
    assert result["sample"] == ["今天早上吃锅包肉"]
