import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings

import lm
from lm import ModelFileError, NeverLearnedError, NgramModel, arpa_spelling
from tests.lm.reference import ODD_TOKENS, assert_holds, chat, corpora, orders


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.model"


@pytest.fixture
def saved(path):
    model = NgramModel(3)
    model.learn(chat(0, 20))
    model.save(path)
    return model


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, name, change):
    contents = members(path)
    contents[name] = change(contents[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member in contents.items():
            archive.writestr(*member)


@settings(max_examples=30)
@given(order=orders, kept=corpora, passing=corpora)
def test_a_loaded_model_goes_on_learning_and_forgetting(path, order, kept, passing):
    model = NgramModel(order)
    model.learn([*passing, *kept])
    model.forget(passing)
    model.save(path)
    loaded = lm.load(path)
    assert_holds(loaded, kept)
    assert loaded.sample(seed=1) == model.sample(seed=1)
    loaded.learn(passing)
    loaded.forget(kept)
    assert_holds(loaded, passing)
    with pytest.raises(NeverLearnedError):
        loaded.forget([*passing, []])


def test_a_large_model_is_loaded_whole(path):
    sentences, model = chat(1, 5000), NgramModel(4)
    model.learn(sentences)
    model.save(str(path))
    loaded = NgramModel.load(str(path))
    assert loaded.score_many(sentences) == model.score_many(sentences)
    loaded.forget(sentences[50:])
    assert_holds(loaded, sentences[:50])


def test_a_forgotten_word_is_not_in_the_file(saved, path):
    before = members(path)
    saved.learn([["w0", "蓝莓"]])
    saved.save(path)
    assert "蓝莓".encode() in b"".join(members(path).values())
    saved.forget([["w0", "蓝莓"]])
    saved.save(path)
    assert members(path) == before


def test_damage_anywhere_is_reported_or_harmless(saved, path):
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 5):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert lm.load(path).score_many(chat(0, 20)) == saved.score_many(chat(0, 20))
        except ModelFileError:
            refused += 1
    assert refused > len(whole) // 10


@pytest.mark.parametrize("keep", [0, 10, -10])
def test_a_cut_file_is_refused(saved, path, keep):
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ModelFileError, match=r"chat\.model is damaged"):
        lm.load(path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("model.json", lambda data: b"[]"),
        ("words.json", lambda data: b'["only"]'),
        ("sentences", lambda data: data[8:]),
        ("2-grams", lambda data: data + data),
        ("3-grams", lambda data: data[:-12] + np.array([10**6, 1, 0], "<u4").tobytes()),
    ],
)
def test_parts_that_do_not_fit_are_refused(saved, path, name, change):
    rewrite(path, name, change)
    with pytest.raises(ModelFileError, match="damaged"):
        lm.load(path)


def test_a_newer_file_asks_for_an_upgrade(saved, path):
    rewrite(path, "model.json", lambda data: json.dumps(json.loads(data) | {"version": 2}))
    with pytest.raises(ModelFileError, match="upgrade"):
        lm.load(path)


def test_a_missing_file_or_folder_is_named(saved, tmp_path):
    for action in lm.load, saved.save:
        with pytest.raises(FileNotFoundError, match=r"chat\.model"):
            action(tmp_path / "nowhere" / "chat.model")


@pytest.mark.parametrize("method", ["save", "write_arpa"])
def test_a_failed_write_leaves_the_old_file(saved, path, monkeypatch, method):
    def full_disk(descriptor):
        raise OSError("no space left")

    before = path.read_bytes()
    saved.learn([["more"]])
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        getattr(saved, method)(path)
    assert [file.read_bytes() for file in path.parent.iterdir() if file.is_file()] == [before]


def read_arpa(text):
    """Each n-gram's log10 probability and back-off weight."""
    header, *sections, end = text.split("\n\n")
    assert end == "\\end\\\n"
    tables = [[line.split("\t") for line in section.split("\n")[1:]] for section in sections]
    assert header.split("\n") == ["\\data\\", *(f"ngram {n}={len(table)}" for n, table in enumerate(tables, 1))]
    return {tuple(row[1].split()): (float(row[0]), float([*row, 0][2])) for table in tables for row in table}


def arpa_score(entries, tokens):
    words = ("<s>", *(word if (word,) in entries else "<unk>" for word in map(arpa_spelling, tokens)), "</s>")
    score = 0
    for end in range(2, len(words) + 1):
        ngram = words[:end]
        while ngram not in entries:
            score += entries.get(ngram[:-1], (0, 0))[1]
            ngram = ngram[1:]
        score += entries[ngram][0]
    return score


@given(orders, corpora, corpora)
def test_arpa_scores_as_the_model_does(order, sentences, others):
    model, text = NgramModel(order), io.StringIO()
    model.learn([*others, *sentences, *chat(2, 3 * len(others))])
    model.forget(others)
    model.write_arpa(text)
    entries, probes = read_arpa(text.getvalue()), [[], *sentences, *others, *chat(3, 10)]
    assert [arpa_score(entries, probe) for probe in probes] == pytest.approx(model.score_many(probes), abs=1e-5)


@pytest.mark.parametrize("order", [1, 2, 6])
def test_kenlm_reads_the_arpa_file(path, order):
    kenlm = pytest.importorskip("kenlm")
    model, probes = NgramModel(order), [ODD_TOKENS, ODD_TOKENS[::-1], *chat(5, 100)]
    model.learn([ODD_TOKENS, *chat(4, 300)])
    model.write_arpa(path)
    peer = kenlm.Model(str(path))
    scores = [peer.score(" ".join(map(arpa_spelling, probe))) for probe in probes]
    assert scores == pytest.approx(model.score_many(probes), abs=1e-3)
