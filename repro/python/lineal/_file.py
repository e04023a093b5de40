"""Stored files, read in ranges."""

from __future__ import annotations

import base64
import errno
import io
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TextIO, overload

from ._channel import MAX_DATA, Error, Reply, client

if TYPE_CHECKING:
    from typing_extensions import Buffer

SCHEME = "lineal://"
# A file up to this size comes with the reply to its opening.
_SMALL = 256 << 10
_LARGE, _MOST_AHEAD = 1 << 20, 8 << 20


def ask(op: str, ref: str, **fields: Any) -> tuple[Reply, bytes]:
    name = ref.removeprefix(SCHEME).removeprefix("./").strip("/")
    return client.call(op, name.encode("utf-8", "surrogateescape"), **fields)


class StoredFile(io.RawIOBase):
    """One file of one version. It stays that file, whatever its ref comes to mean."""

    mode = "rb"

    def __init__(self, ref: str) -> None:
        reply, self._held = ask("read", ref, offset=-1, length=_SMALL)
        if reply["type"] == "directory":
            raise IsADirectoryError(errno.EISDIR, "name a file in it, as in DATASET@VERSION/PATH", ref)
        if reply["type"] != "file":
            raise Error(f"{ref} is a link, which is not followed")
        self.name = ref
        self.size: int = reply["size"]
        self._exact, self._id = reply["exact"], reply["id"]
        # What is held begins at _start. Reads have followed each other since _run.
        self._position = self._start = self._run = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise ValueError(f"whence cannot be {whence}")
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "seek before the start", self.name)
        self._position = position
        return position

    def _next(self, length: int) -> memoryview:
        """Return up to length bytes, which are none only at the end."""
        if length == 0 or self._position >= self.size:
            return memoryview(b"")
        end = self._start + len(self._held)
        if not self._start <= self._position < end:
            if self._position != end or length >= _LARGE:
                self._run = self._position + length
            # Reading ahead grows with an unbroken run of short reads, so it never fetches much in vain.
            ahead = min((self._position - self._run) // 4, _MOST_AHEAD)
            wanted = min(max(length, ahead), MAX_DATA)
            reply, data = client.call("read", base64.b64decode(self._exact), offset=self._position, length=wanted)
            if reply["id"] != self._id:
                raise Error(f"a row was erased from {self.name} while it was open; open it again")
            self._held, self._start = data, self._position
        part = memoryview(self._held)[self._position - self._start :][:length]
        self._position += len(part)
        return part

    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer).cast("B")
        part = self._next(len(target))
        target[: len(part)] = part
        return len(part)

    def take(self, length: int) -> bytes:
        """Return length bytes, or as many as are left."""
        parts = []
        while part := self._next(length):
            parts.append(part)
            length -= len(part)
        return b"".join(parts)

    def readall(self) -> bytes:
        return self.take(self.size)


class File(io.BufferedReader):
    """A stored file, with the size that users of fsspec look for."""

    def __init__(self, ref: str) -> None:
        raw = StoredFile(ref)
        super().__init__(raw, 8 << 10)
        self.size, self.path = raw.size, ref


@overload
def open(ref: str, mode: Literal["rb"] = "rb") -> BinaryIO: ...
@overload
def open(
    ref: str, mode: Literal["r", "rt"], encoding: str = "utf-8", errors: str | None = None, newline: str | None = None
) -> TextIO: ...
def open(
    ref: str, mode: str = "rb", encoding: str = "utf-8", errors: str | None = None, newline: str | None = None
) -> BinaryIO | TextIO:
    """Open a file of a version, such as "data/raw@v1/2009.csv", with no restore.

    Only what is read is fetched, and the version becomes an input of the program's runs.
    """
    if mode not in ("rb", "r", "rt"):
        raise ValueError(f"a version can only be read, not opened with {mode!r}; write a file, and call run.output")
    file = File(ref)
    return file if mode == "rb" else io.TextIOWrapper(file, encoding, errors, newline)
