import io
import json
import os
import signal
import subprocess
import sys
import termios

import pytest

from bot.terminal import main
from tests.support import environment


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = main(list(arguments))
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def ask(run):
    def ask(*arguments):
        status, out, err = run(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return ask


def test_the_main_job(ask, tmp_path):
    (tmp_path / "chat.txt").write_text("今天早上吃锅包肉\n" * 3, "utf-8")
    assert ask("learn", "chat.txt")["learned"] == ask("stats")["messages"] == 3
    assert ask("continue", "今天早上吃", "--seed", "1")["text"] == "今天早上吃锅包肉"
    assert ask("next", "今天早上吃")["suggestions"][0]["text"] == "锅包肉"
    comparison = ask("compare", "今天早上吃黑板 | 今天早上吃锅包肉")
    assert (comparison["best"], [candidate["count"] for candidate in comparison["candidates"]]) == (1, [0, 3])
    assert [token["text"] for token in ask("prob", "今天早上吃锅包肉")["tokens"]] == ["今天", "早上", "吃", "锅包肉"]
    assert ask("prob", "吃黑板", "--method", "2-gram")["log10"] is None
    assert ask("stats", "--server", "other")["messages"] == 0


def test_asking_creates_no_file(ask, tmp_path):
    assert ask("compare", "你好 | 好你")["candidates"][0]["count"] == 0
    assert not (tmp_path / "data").exists()


def test_a_dash_answers_line_for_line_even_past_a_bad_one(run):
    status, out, err = run("prob", "-", "--json", stdin="\ufeff你好\r\n\r\nhi\x1b[2J")
    lines = [json.loads(line) for line in out.splitlines()]
    assert [line.get("text") for line in lines] == ["你好", None, "hi\x1b[2J"]
    assert (status, err.startswith("Line 2:"), "\x1b" in out) == (1, True, False)


@pytest.mark.parametrize("text", ["-5度", "-_-", "--好吧", "-1|+1"])
def test_a_text_may_begin_with_a_dash(ask, text):
    assert ask("prob", text)["text"] == text


def test_a_mistyped_option_is_not_taken_for_text(run):
    with pytest.raises(SystemExit, match="2"):
        run("prob", "你好", "--jsno")


def test_ctrl_c_in_chat_leaves_the_terminal_as_it_was():
    keyboard, terminal = os.openpty()
    before = termios.tcgetattr(terminal)
    command = [sys.executable, "-m", "bot", "chat"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment()) as chat:
        shown = b""
        while b"> " not in shown:
            shown += os.read(keyboard, 1024)
        chat.send_signal(signal.SIGINT)
    assert (chat.returncode, termios.tcgetattr(terminal)) == (130, before)
    os.close(keyboard)
    os.close(terminal)


def test_errors_go_to_standard_error(run):
    assert run("compare", "你好") == (1, "", "Put a | between the phrases, as in 吃火锅 | 吃黑板.\n")
    assert "UTF-8" in run("prob", "-", stdin="你好".encode("gb18030"))[2]


def test_chat_learns_lines_answers_them_and_takes_slash_commands(run, ask):
    lines = [
        "周末去爬山",
        "/continue 周末",
        "/prob 去爬山 method:2-gram",
        "/continue --help",
        "/nonsense",
        "/top",
        "/quit",
        "x",
    ]
    status, out, err = run("chat", stdin="\n".join(lines))
    reply, continuation, *_others = out.splitlines()
    assert (status, continuation) == (0, "周末去爬山")
    assert reply != "周末去爬山"
    assert "1/3" in out
    assert "\n--help" in out
    assert err.count("\n") == 1
    assert ask("stats")["messages"] == 1


def test_the_demo_can_be_run_twice(run, ask):
    assert "“今天早上吃锅包肉” is clearly more common." in run("demo")[1]
    learned = ask("stats", "--server", "demo")["messages"]
    assert run("demo")[0] == 0
    assert ask("stats", "--server", "demo")["messages"] == learned > 100


def test_the_operators_background_helps_every_server_and_counts_for_none(ask, tmp_path):
    text = "紫薯拿铁加燕麦 | 紫薯拿铁加冰块"
    (tmp_path / "corpus.txt").write_text("紫薯拿铁加燕麦\n" * 20, "utf-8")
    assert ask("compare", text)["best"] == 1
    ask("learn", "corpus.txt", "--background")
    answer = ask("compare", text, "--server", "42")
    assert (answer["best"], answer["candidates"][0]["count"], answer["on_background"]) == (0, 0, True)


def test_eval_measures_text_and_pairs_and_learns_neither(run, ask, tmp_path):
    (tmp_path / "text.txt").write_text("紫薯拿铁加燕麦\n\nblorptang\n", "utf-8")
    (tmp_path / "pairs.tsv").write_text("我很高兴\t我很高姓\r\n你里去哪\t你去哪里\r\n好\t好\t\r\n", "utf-16")
    before = ask("eval", "text.txt")
    assert (before["lines"], ask("stats")["messages"]) == (2, 0)
    assert ask("eval", "pairs.tsv")["accuracy"] == 0.5
    ask("learn", "text.txt")
    after = ask("eval", "text.txt")
    assert after["perplexity"] < before["perplexity"]
    assert after["unknown"] == 0 < before["unknown"]
    assert run("eval", "text.txt", "--kind", "pairs")[2].startswith("Line 1 is not a pair")


@pytest.mark.parametrize(
    "content",
    [
        '"我很高兴"\t"我很高姓"\n"he said ""hi"""\t"said he ""hi"""\n',
        'Worse\tBetter\n我很高姓\t我很高兴\nsaid he "hi"\the said "hi"\n',
        'Pairs\n\nid;better;worse\n1;我很高兴;我很高姓\n;;\n2;"he said ""hi""";"said he ""hi"""\n',
    ],
)
def test_eval_reads_pairs_as_spreadsheets_save_them(ask, tmp_path, content):
    (tmp_path / "clean.txt").write_text('我很高兴\t我很高姓\nhe said "hi"\tsaid he "hi"\n', "utf-8")
    (tmp_path / "saved.txt").write_text(content, "utf-8")
    (tmp_path / "chat.txt").write_text('我很高兴\nhe said "hi"\n' * 9, "utf-8")
    ask("learn", "chat.txt")
    assert (
        ask("eval", "saved.txt")
        == ask("eval", "clean.txt")
        == {"pairs": 2, "accuracy": 1, "clear": 2, "clear_right": 2}
    )


def test_eval_does_not_take_a_table_for_text(run, tmp_path):
    (tmp_path / "pairs.csv").write_text("我很高兴,我很高姓\n", "utf-8")
    assert run("eval", "pairs.csv")[2].startswith("Line 1 is not a pair")


def test_an_argument_that_the_locale_cannot_decode_is_read_as_utf8_or_refused(run, ask):
    utf8, gb18030 = ("你好".encode(name).decode("ascii", "surrogateescape") for name in ("utf-8", "gb18030"))
    assert ask("prob", utf8)["text"] == "你好"
    assert "not UTF-8" in run("prob", gb18030)[2]
