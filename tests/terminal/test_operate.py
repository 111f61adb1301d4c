import csv
import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lm
from bot.service.count_table import as_text, write_counts
from bot.terminal import main
from lm.batch import Batch
from tests.store.files import sql, texts

LINES = ["今天早上吃包子", "今天早上喝茶", "=1+1 on may 5"]
FILE = Path("data/servers/local.db")


@pytest.fixture
def run(capsys, monkeypatch):
    """Gives the exit status, the JSON or text that was printed, and stderr."""

    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        status = main(list(arguments))
        out, err = capsys.readouterr()
        return status, json.loads(out) if out.startswith("{") else out, err

    return run


@pytest.fixture
def taught(run):
    Path("chat.txt").write_text("\n".join(LINES), "utf-8")
    assert run("learn", "chat.txt")[0] == 0


@pytest.mark.parametrize("command", ["check", "reindex", "backup copy", "forget --all --yes", "export counts.csv"])
def test_a_server_without_a_file_is_an_error_and_nothing_is_created(run, tmp_path, command):
    status, out, err = run(*command.split(), "--server", "42", "--json")
    assert (status, out, list(tmp_path.iterdir())) == (1, "", [])
    assert "42.db" in err


def test_check_and_servers_cover_every_file_and_outlast_a_damaged_one(run, taught):
    run("learn", "chat.txt", "--background")
    assert run("check")[0] == 0
    FILE.with_stem("broken").write_bytes(b"garbage" * 1000)
    status, found, _ = run("check", "--json")
    verdicts = {entry["id"]: entry["ok"] for entry in found["servers"]}
    assert (status, found["ok"], verdicts) == (1, False, {"broken": False, "local": True, "background": True})
    assert run("check", "--server", "local")[0] == 0
    listed = run("servers", "--json")[1]
    broken, local = listed["servers"]
    assert ("damaged" in broken["problem"], local["messages"], listed["background"]["messages"]) == (True, 3, 3)
    status, copied, err = run("backup", "copy", "--json")
    assert (status, [entry["id"] for entry in copied["servers"]]) == (1, ["local", "background"])
    assert "broken.db is damaged" in err


@pytest.mark.parametrize(
    ("line", "named"),
    [("JIEHUA_ODRER=3", "JIEHUA_ODRER"), ("JIEHUA_ORDER=9", "1 to 6"), ("JIEHUA_DATA=.env/x", "data folder")],
)
def test_check_names_a_wrong_setting(run, monkeypatch, line, named):
    monkeypatch.delenv("JIEHUA_DATA")
    Path(".env").write_text(line)
    status, out, err = run("check")
    assert status == 1 and named in out + err


def test_reindex_keeps_what_is_not_given(run, taught):
    assert run("reindex", "--unit", "char", "--json")[1].items() >= {"order": 4, "unit": "char"}.items()
    assert run("reindex", "--order", "2", "--json")[1].items() >= {"order": 2, "unit": "char"}.items()


def test_backup_and_restore_bring_back_a_lost_data_folder(run, taught):
    run("learn", "chat.txt", "--background")
    assert run("backup", "copy")[0] == 0
    assert "new folder" in run("backup", "copy")[2]
    assert run("restore", "copy", typed="n\n")[0] == 1
    shutil.rmtree("data")
    assert run("restore", "copy")[0] == run("check")[0] == 0
    assert texts(FILE) == texts("data/background.db") == LINES


@pytest.mark.parametrize("command", ["backup chat.txt/copy", "export missing/counts.csv"])
def test_an_unwritable_target_is_named(run, taught, command):
    status, _, err = run(*command.split())
    assert status == 1 and command.split()[1] in err


@pytest.mark.parametrize(
    ("what", "left"),
    [
        ("--member <@11>", LINES[1:]),
        ("--channel 22", [LINES[0], LINES[2]]),
        ("--message https://discord.com/channels/1/23/3", LINES[:2]),
        ("--phrase 早上", LINES[2:]),
        ("--all", []),
    ],
)
def test_forget_shows_a_count_and_asks(run, taught, what, left):
    sql(FILE, "UPDATE message SET key = seq, author = 10 + seq, channel = 20 + seq")
    for refusal in ("", "\n", "no\n"):
        status, _, err = run("forget", *what.split(), typed=refusal)
        assert (status, texts(FILE)) == (1, LINES)
        assert f"erases {3 - len(left)} message" in err
    assert run("forget", *what.split(), "--json", typed="y\n")[:2] == (0, {"removed": 3 - len(left)})
    assert texts(FILE) == left


def read_table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {row["ngram"]: (int(row["order"]), int(row["count"])) for row in csv.DictReader(file)}


def test_csv_is_marked_as_utf8_and_private_and_starts_with_the_commonest(run, taught):
    run("export", "counts.csv")
    table = read_table("counts.csv")
    assert Path("counts.csv").read_bytes().startswith("\ufefforder,ngram,count\r\n".encode())
    assert Path("counts.csv").stat().st_mode & 0o777 == 0o600
    assert (table["今天 早上"], table["'= 1 + 1"]) == ((2, 2), (4, 1))
    run("export", "common.CSV", "--min-count", "2")
    assert list(read_table("common.CSV")) == list(table)[:4]


@given(st.lists(st.lists(st.sampled_from(["a", "b", ",", '"', "茶"]), min_size=1)), st.integers(1, 6))
def test_csv_holds_the_plain_count_of_every_ngram(tmp_path, sentences, order):
    write_counts(Batch.of(sentences), tmp_path / "counts.csv", order, 1)
    sizes = range(1, order + 1)
    seen = Counter((*one[at : at + size],) for one in sentences for size in sizes for at in range(len(one) - size + 1))
    assert read_table(tmp_path / "counts.csv") == {" ".join(key): (len(key), count) for key, count in seen.items()}


def test_a_cell_that_a_spreadsheet_would_convert_stays_text():
    converted = "= a|+ a|- a|@ a|' a|007|1234567890123456|1e5|2024-01-02|12:30|may 5|thu feb 5|$ 5|( 5 )|true|一月 二日"
    assert all(as_text(cell) == f"'{cell}" for cell in converted.split("|"))
    assert all(as_text(cell) == cell for cell in ["火锅", "ps5", "may be", "true story", "a = 1", "一起"])


def test_the_saved_model_and_the_arpa_file_are_those_of_the_library(run, taught):
    expected = lm.NgramModel(4)
    expected.learn(map(lm.tokenize, LINES))
    expected.write_arpa("expected.arpa")
    run("export", "chat.model")
    run("export", "chat.lm", "--format", "arpa")
    sentence = lm.tokenize("今天早上吃茶")
    assert lm.load("chat.model").score(sentence) == expected.score(sentence)
    ours, theirs = (sorted(Path(name).read_text("utf-8").splitlines()) for name in ("chat.lm", "expected.arpa"))
    assert ours == theirs


def test_an_emptied_server_exports_and_its_own_file_is_never_the_target(run, taught):
    assert run("export", str(FILE), "--format", "csv")[0] == 1
    assert run("forget", "--all", "--yes", "--json")[1] == {"removed": 3}
    for name in ("counts.csv", "chat.arpa", "chat.model"):
        assert run("export", name, "--json")[1]["ngrams"] == 0
