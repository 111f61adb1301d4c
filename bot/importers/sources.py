"""The files behind a name: a folder's, an archive's, or the file itself. Nothing is unpacked to disk."""

import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from bot.i18n import _
from bot.importers.entries import Unreadable
from bot.problems import Problem

HEAD_BYTES = 200_000  # what `peek` shows of a source
MAX_RATIO = 250  # chat packs about 3 to 1, and JSON exports up to 50 to 1
_RATIO_FROM = 32 << 20
_TEXT_SUFFIXES = {"", ".txt", ".text", ".log", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".gz", ".zip"}


class Upload(NamedTuple):
    """An open file that has no path: an attachment, or standard input."""

    name: str
    stream: IO[bytes]


class Source(NamedTuple):
    name: str
    stream: io.BufferedReader


class _Metered(io.RawIOBase):
    def __init__(self, stream: IO[bytes] | io.BufferedIOBase, on_read: Callable[[int], None]) -> None:
        self._stream, self._on_read = stream, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile):
            raise _broken_archive() from None
        buffer[: len(data)] = data
        self._on_read(len(data))
        return len(data)


def _broken_archive() -> Unreadable:
    return Unreadable(_("The archive is damaged or breaks off: pack or copy it again."))


@contextmanager
def named(file: str) -> Iterator[None]:
    """Put the file's name into whatever goes wrong with it."""
    try:
        yield
    except Unreadable as problem:
        raise problem.within(file) from None
    except FileNotFoundError:
        raise Problem(_("There is no file {file}: check its name and folder.").format(file=file)) from None
    except OSError as error:
        text = _("{file} cannot be read ({cause}): check its permissions and the free disk space.")
        raise Problem(text.format(file=file, cause=error.strerror or error)) from None


class Unpacker:
    """Opens the sources of one import, within one limit on their unpacked size."""

    def __init__(self, limit: int, progress: Callable[[int], None]) -> None:
        self.ignored = 0  # files in folders and archives that are not text by their name
        self._limit, self._progress = limit, progress
        self._packed = self._unpacked = 0

    def sources(self, given: Path | Upload) -> Iterator[Source]:
        """Each source is open until the next one is asked for."""
        if isinstance(given, Upload):
            with named(given.name):
                yield from self._open(given.name, given.stream)
            return
        with named(str(given)):
            paths = list(self._files_in(given)) if given.is_dir() else [given]
        for path in paths:
            with named(str(path)), path.open("rb") as stream:
                yield from self._open(str(path), stream)

    def _files_in(self, folder: Path) -> Iterator[Path]:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from () if _is_hidden(entry.name) else self._files_in(Path(entry))
            elif entry.is_file() and self._is_wanted(PurePath(entry.name)):
                yield Path(entry)

    def _is_wanted(self, path: PurePath) -> bool:
        if any(map(_is_hidden, path.parts)):
            return False
        self.ignored += path.suffix.lower() not in _TEXT_SUFFIXES
        return path.suffix.lower() in _TEXT_SUFFIXES

    def _open(self, name: str, stream: IO[bytes]) -> Iterator[Source]:
        packed = _buffered(stream, self._count_packed)
        if not packed.peek().startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield self._source(name, packed)
            return
        if not stream.seekable():
            raise Unreadable(_("A zip archive cannot be read from this pipe: save it to a file first."))
        self._count_packed(-stream.tell() + stream.seek(0, os.SEEK_END))
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise _broken_archive() from None
        with archive:
            yield from self._members(name, archive)

    def _members(self, name: str, archive: zipfile.ZipFile) -> Iterator[Source]:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise Unreadable(_("This is an office document: save it as CSV or as plain text first."))
        files = [member for member in archive.infolist() if not member.filename.endswith("/")]
        members = [member for member in files if self._is_wanted(PurePath(member.filename))]
        self._check_size(self._unpacked + sum(member.file_size for member in members))
        for member in sorted(members, key=lambda member: member.filename):
            with named(inner := f"{name}/{member.filename}"):
                try:
                    stream = archive.open(member)
                except (zipfile.BadZipFile, ValueError):
                    raise _broken_archive() from None
                except RuntimeError:
                    raise Unreadable(_("It is encrypted or packed in an unusual way: unpack it first.")) from None
                with stream:
                    yield self._source(inner, _buffered(stream, lambda _size: None))

    def _source(self, name: str, stream: io.BufferedReader) -> Source:
        is_gzip = stream.peek().startswith(b"\x1f\x8b")
        return Source(name, _buffered(gzip.GzipFile(fileobj=stream) if is_gzip else stream, self._count_unpacked))

    def _count_packed(self, size: int) -> None:
        self._packed += size
        self._progress(self._packed)

    def _count_unpacked(self, size: int) -> None:
        self._unpacked += size
        self._check_size(self._unpacked)
        self._progress(self._packed)

    def _check_size(self, unpacked: int) -> None:
        if unpacked > self._limit:
            text = _("One import may hold {megabytes} MB when unpacked, and this is more: import it in parts.")
            raise Unreadable(text.format(megabytes=self._limit >> 20))
        if unpacked > max(_RATIO_FROM, MAX_RATIO * self._packed):
            text = _(
                "It unpacks to over {ratio} times its size, which chat does not: unpack it yourself if it is sound."
            )
            raise Unreadable(text.format(ratio=MAX_RATIO))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _buffered(stream: IO[bytes] | io.BufferedIOBase, on_read: Callable[[int], None]) -> io.BufferedReader:
    return io.BufferedReader(_Metered(stream, on_read), HEAD_BYTES)
