"""A model in one file: a zip archive of JSON and little-endian numbers, each member with a checksum.

model.json    the format's name and version, and the order
words.json    the words; ids 0 to 2 are the markers, and id 3 is the first word
occurrences   a uint32 for each id
sentences     a uint64 fingerprint for each sentence, sorted
1-grams, ...  the uint32 rows of CountTrie.tables
"""

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from lm.files import FilePath, replacing
from lm.vocabulary import END, FIRST_WORD

if TYPE_CHECKING:
    from lm.model import NgramModel

FORMAT = "jiehua n-gram model"
VERSION = 1  # the fingerprints, and so the hash of a word, are part of the format

Model = TypeVar("Model", bound="NgramModel")
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError)


class ModelFileError(ValueError):
    """A file is not a saved model, is damaged, or comes from a newer release."""


def save(model: "NgramModel", path: FilePath) -> None:
    words = model.vocabulary.ids()
    kept = np.concatenate([np.arange(FIRST_WORD), words])
    new_ids = np.zeros(kept[-1] + 1, np.uint32)  # without the gaps that forgotten words left
    new_ids[kept] = np.arange(len(kept))
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.json", json.dumps({"format": FORMAT, "version": VERSION, "order": model.order}))
        listed = json.dumps(model.vocabulary.decode(words), ensure_ascii=False)
        archive.writestr("words.json", listed.encode("utf-8", "surrogatepass"))
        archive.writestr("occurrences", model.occurrences[kept].astype("<u4").tobytes())
        archive.writestr("sentences", model.ledger.settle().astype("<u8").tobytes())
        for length, table in enumerate(model.trie.tables(), 1):
            rows = table.astype("<u4")
            rows[:, :length] = new_ids[table[:, :length]]
            archive.writestr(f"{length}-grams", rows.ravel().view(np.uint8).data)


def load(kind: type[Model], path: FilePath) -> Model:
    with Path(path).open("rb") as file:
        try:
            with ZipFile(file) as archive:
                header = json.loads(archive.read("model.json"))
                if header["format"] != FORMAT:
                    raise ValueError("another format")
                if header["version"] <= VERSION:
                    model = kind(header["order"])
                    _fill(model, archive)
                    return model
        except _DAMAGE as error:
            raise ModelFileError(f"{path} is damaged, or is not a model written by save()") from error
    raise ModelFileError(f"{path} has format {header['version']}, and this release reads {VERSION}; upgrade jiehua")


def _fill(model: "NgramModel", archive: ZipFile) -> None:
    """Compiled code checks no bounds, so every id is checked here first."""
    words = json.loads(archive.read("words.json"))
    model.vocabulary.encode(words, add=True)
    id_count = FIRST_WORD + len(model.vocabulary)
    model.occurrences = np.frombuffer(archive.read("occurrences"), "<u4").astype(np.uint32)
    prints = np.frombuffer(archive.read("sentences"), "<u8").astype(np.uint64)
    if not FIRST_WORD + len(words) == id_count == len(model.occurrences) or len(prints) != model.occurrences[END]:
        raise ValueError("the parts differ in size")
    model.ledger.add(prints)
    for length in range(1, model.order + 1):
        rows = np.frombuffer(archive.read(f"{length}-grams"), "<u4").astype(np.uint32).reshape(-1, length + 2)
        if rows[:, :length].max(initial=0) >= id_count:
            raise ValueError("an n-gram holds an id without a word")
        model.trie.restore(rows)
    if model.ngram_counts[0] != len(words) + bool(len(prints)):
        raise ValueError("a word has no count")
