"""The fsspec file system for lineal:// URLs."""

from __future__ import annotations

from typing import Any

from fsspec import AbstractFileSystem

from . import _file
from ._channel import client


class LinealFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """The repository's versions, to be read. A path is a ref, such as data/raw@v1/2009.csv."""

    protocol = "lineal"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        client.connect()  # so that workers which are forked later share it

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        stripped = super()._strip_protocol(path)
        return stripped.lstrip("/") if isinstance(stripped, str) else stripped

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        path = self._strip_protocol(path)
        reply, _ = _file.ask("stat", path)
        return {"name": path, **{key: reply[key] for key in ("type", "size", "id", "version") if key in reply}}

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        path = self._strip_protocol(path)
        reply, listing = _file.ask("list", path)
        entries = [] if reply["type"] == "directory" else [{"name": path, "type": reply["type"], "size": reply["size"]}]
        prefix = path + "/" if path else ""
        for entry in listing.decode("utf-8", "surrogateescape").split("\0")[:-1]:
            kind, size, name = entry.split(" ", 2)
            entries.append({"name": prefix + name, "type": kind, "size": int(size)})
        return entries if detail else [entry["name"] for entry in entries]

    def _type(self, path: str) -> str | None:
        """Unlike fsspec's own tests, do not take a store that is down for a file that is absent."""
        try:
            return str(self.info(path)["type"])
        except FileNotFoundError:
            return None

    def exists(self, path: str, **options: Any) -> bool:
        return self._type(path) is not None

    def isfile(self, path: str) -> bool:
        return self._type(path) == "file"

    def isdir(self, path: str) -> bool:
        return self._type(path) == "directory"

    def ukey(self, path: str) -> str:
        return str(self.info(path).get("id", ""))

    def invalidate_cache(self, path: str | None = None) -> None:
        """Let each name take the meaning that it has now."""
        client.turn()

    def _open(self, path: str, mode: str = "rb", **options: Any) -> Any:
        return _file.open(path, mode)  # type: ignore[call-overload]

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **options: Any) -> bytes:
        file = _file.StoredFile(self._strip_protocol(path))
        start, end, _ = slice(start, end).indices(file.size)
        file.seek(start)
        return file.take(max(0, end - start))

    def _refuse(self, *arguments: Any, **options: Any) -> None:
        raise PermissionError("a version can only be read; write a file, and call run.output or lineal commit")

    mkdir = makedirs = rmdir = rm_file = _rm = cp_file = _refuse
