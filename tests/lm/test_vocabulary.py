import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lm.batch import Batch
from lm.vocabulary import END, FIRST_WORD, START, UNKNOWN, Vocabulary
from tests.lm.reference import ODD_TOKENS, corpora

words = st.lists(st.sampled_from(ODD_TOKENS) | st.text("ab\0\x01吃", max_size=10), max_size=30)


@given(st.lists(st.tuples(words, words), max_size=6))
def test_a_vocabulary_is_a_two_way_dict(steps):
    vocabulary, known = Vocabulary(), {}
    for added, removed in steps:
        for word, number in zip(added, vocabulary.encode(added, add=True).tolist(), strict=True):
            assert known.setdefault(word, number) == number >= FIRST_WORD
        ids = vocabulary.encode(removed)
        assert ids.tolist() == [known.get(word, UNKNOWN) for word in removed]
        vocabulary.remove(ids)
        known = {word: number for word, number in known.items() if word not in removed}
        assert vocabulary.decode(vocabulary.ids()) == sorted(known, key=known.get)
        assert len(vocabulary) == len(known)


@given(words, st.text("ab吃", max_size=2))
def test_starts_with(listed, prefix):
    vocabulary = Vocabulary()
    ids = vocabulary.encode(listed, add=True)
    assert vocabulary.starts_with(ids, prefix).tolist() == [word.startswith(prefix) for word in listed]
    assert not vocabulary.starts_with(np.array([UNKNOWN, START, END], np.uint32), prefix).any()


def spelt(batch):
    return [batch.words[number - FIRST_WORD] if number >= FIRST_WORD else number for number in batch.ids.tolist()]


@given(corpora)
def test_a_batch_keeps_its_sentences_when_split_or_renamed(sentences):
    batch = Batch.of(sentences)
    assert spelt(batch) == [item for sentence in sentences for item in (START, *sentence, END)]
    assert spelt(batch.split(list)) == spelt(Batch.of([list("".join(sentence)) for sentence in sentences]))
    initials = batch.renamed([word[:1] for word in batch.words])
    assert spelt(initials) == spelt(Batch.of([[word[:1] for word in sentence] for sentence in sentences]))


def test_a_batch_is_parsed_from_lines():
    assert spelt(Batch.parse("吃 饭\nok\n".encode())) == [START, "吃", "饭", END, START, "ok", END]
    assert spelt(Batch.parse(b"")) == []
