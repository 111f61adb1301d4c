from benchmarks.__main__ import main
from benchmarks.rows import at_most, race


def test_rows_say_whether_a_target_is_met():
    assert race("Build", 0.5, "peer", 1.5, 4).markdown() == "| Build | 500.0 ms | peer 1.50 s | 3.0× | 4× | **no** |"
    assert race("Build", 0.25, "peer", 1.5, 4).met
    assert [at_most("Memory", size, 16).met for size in (16, 17)] == [True, False]


def test_a_wrong_figure_or_a_missing_corpus_fails_the_run(tmp_path, monkeypatch, capsys):
    for name in ("ptb-train", "ptb-test"):
        (tmp_path / f"{name}.txt").write_text("not the real corpus\n")
    for name, expected in [("treebank", "| ± 0.005 | **no** |"), ("build", "not measured: zh-train.txt")]:
        monkeypatch.setattr("sys.argv", ["benchmarks", "--corpora", str(tmp_path), name])
        assert main() == 1
        assert expected in capsys.readouterr().out
