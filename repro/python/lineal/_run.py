"""Runs, and what they declare."""

from __future__ import annotations

import contextlib
import json
import numbers
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import TracebackType
from typing import Any, SupportsFloat, TypeVar, Union

from . import _cells, _file, _program
from ._channel import SOCKET, Error, Reply, client, logger
from ._log import Log

Path = TypeVar("Path", bound=Union[str, "os.PathLike[str]"])
Value = TypeVar("Value")
Names = Union[str, Sequence[str]]

_going: list[Run] = []
_outer = {name: os.environ.get(name) for name in (SOCKET, _program.PARENT)}


def run(job: str, params: Mapping[str, object] | None = None, *, secrets: Names = ()) -> Run:
    """Return a run of a job, to be entered with `with`. Secrets names more variables to mask."""
    return Run(job, params or {}, secrets)


class Run:
    """One execution of a block. An exception in it records a failed run, and goes on."""

    id: str
    """The run's id, once it has begun."""
    joined = False
    """Whether it is a part of an outer run."""
    record: dict[str, Any] | None = None
    """What was stored, as `lineal run --json` prints it, once a run that did not join has ended."""

    def __init__(self, job: str, params: Mapping[str, object], secrets: Names) -> None:
        self.job, self._params, self._secrets = job, params, _names(secrets)
        self._name = ""

    def _call(self, op: str, data: bytes = b"", **fields: Any) -> Reply:
        if not self._name:
            raise Error("the run has not begun; enter it, as in: with lineal.run(JOB) as run")
        return client.call(op, data, run=self._name, **fields)[0]

    def __enter__(self) -> Run:
        if self._name:
            raise Error("a run can be entered only once; call lineal.run again")
        client.connect()
        self._name, self._pid = os.urandom(12).hex(), os.getpid()
        self._log, self._leads = Log(self._name), _program.is_main_thread() and not _program.is_worker()
        self._turn()
        self._cell = len(_cells.cells)
        try:
            client.holding = True
            reply = self._call("begin", name=self.job, secrets=self._secrets, **_program.describe())
            self.id, self.joined = reply["run"], reply.get("joined", False)
            _going.append(self)
            _export()
            self._log.start()
            for name, value in self._params.items():
                self.param(name, value)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def _turn(self) -> None:
        if self._leads:
            client.turn()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if os.getpid() != self._pid:
            return  # a fork has left the block, and the run is its parent's
        code = _exit_code(error)
        ending: dict[str, Any] = {"exit_code": code, "interrupted": isinstance(error, KeyboardInterrupt)}
        try:
            if self in _going:
                _going.remove(self)
                _export()
                if code and not isinstance(error, SystemExit):
                    self._log.add("".join(traceback.format_exception(kind, error, trace)))
                ending.update(_program.news())
                if len(_cells.cells) != self._cell:
                    ending["gaps"].append("the run went on in later cells, whose code was not captured")
            self._log.stop()
            reply = self._call("end", **ending)
        except Error as failure:
            if error is None:
                raise
            logger.warning("lineal: %s", failure)
            return
        except BaseException:
            # lineal goes on storing by itself, but it may not have heard.
            with contextlib.suppress(Error):
                self._log.stop()
                client.call("end", wait=False, run=self._name, **ending)
            raise
        finally:
            self._turn()
            client.tell()
        self.record = reply.get("record")
        if reply.get("stop"):
            if code and not isinstance(error, SystemExit):
                traceback.print_exception(kind, error, trace)
            _stop(code)

    def input(self, path: Path) -> Path:
        """Store a file or folder as it is now, as an input, and return the path. Call it before reading.

        A lineal:// URL becomes an input too.
        """
        if isinstance(path, str) and path.startswith(_file.SCHEME):
            _file.ask("stat", path)
            return path
        self._call("input", path=_place(path))
        # This is how the tracer of an outer run learns of it.
        if self.joined and os.path.isdir(path):
            os.listdir(path)
        elif self.joined and os.path.isfile(path):
            open(path, "rb").close()
        return path

    def output(self, path: Path) -> Path:
        """Declare a file or folder that the run writes, before or after that, and return the path."""
        self._call("output", path=_place(path))
        return path

    def model(self, path: Path) -> Path:
        """Declare an output that is a model."""
        self._call("output", path=_place(path), kind="model")
        return path

    def predictions(self, path: Path, key: Names) -> Path:
        """Declare an output that is a table of predictions, whose key columns have each one's id."""
        self._call("output", path=_place(path), kind="predictions", key=_names(key))
        return path

    def param(self, name: str, value: Value) -> Value:
        """Record a parameter, and return its value."""
        text = str(value) if isinstance(value, (str, os.PathLike)) else _json(value)
        self._call("param", name=name, value=text)
        return value

    def metric(self, name: str, value: SupportsFloat) -> None:
        """Record a number. Of several with one name, the last counts."""
        self._call("metric", name=name, value=repr(int(value) if isinstance(value, numbers.Integral) else float(value)))

    def rows(
        self,
        table: Path,
        key: Names,
        *,
        parents: str = "",
        match: Names = (),
        pairs: Mapping[Any, Any] | Iterable[tuple[Any, Any]] | None = None,
        sources: Names = (),
        source_key: Names = (),
    ) -> Path:
        """Declare an output table and its rows' parents, as `lineal rows` takes them, and return the path.

        Give one of: the column that has the parents' ids; the columns in which a row matches its parents; or pairs
        of a row's key and its parents' ids, to which further calls add.
        """
        fields: dict[str, Any] = {"path": _place(table), "key": _names(key), "parents": parents, "match": _names(match)}
        fields.update({"from": _names(sources), "from_key": _names(source_key)})
        if parents or match or pairs is None:
            self._call("rows", **fields)
        if pairs is None:
            return table
        items = pairs.items() if hasattr(pairs, "items") else pairs  # a Series is no Mapping
        for batch in _batches({"child": child, "parent_ids": ids} for child, ids in items):
            self._call("rows", batch, **fields)
        return table


def log_predictions(predictions: Mapping[str, object] | Iterable[Mapping[str, object]]) -> None:
    """Store served predictions, each with an id and a model, as in a serving log. Send many at once."""
    for batch in _batches([predictions] if isinstance(predictions, Mapping) else predictions):
        client.call("served", batch)


def _place(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(path)


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _json(value: object) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, (set, frozenset)):
            return sorted(item, key=str)
        if isinstance(item, Mapping):
            return dict(item)
        for method in ("tolist", "isoformat"):  # NumPy's and pandas's values, and times
            if hasattr(item, method):
                return getattr(item, method)()
        return list(item) if isinstance(item, range) else str(item)

    return json.dumps(value, default=plain, ensure_ascii=False)


def _batches(items: Iterable[object]) -> Iterator[bytes]:
    batch = bytearray()
    for item in items:
        batch += _json(item).encode() + b"\n"
        if len(batch) >= 4 << 20:
            yield bytes(batch)
            batch.clear()
    if batch:
        yield bytes(batch)


def _exit_code(error: BaseException | None) -> int:
    if isinstance(error, SystemExit):
        return error.code & 255 if isinstance(error.code, int) else int(error.code is not None)
    return 0 if error is None else 130 if isinstance(error, KeyboardInterrupt) else 1


def _export() -> None:
    """Let the processes that are started during a run join it."""
    ours = {SOCKET: client.address, _program.PARENT: _outer[_program.PARENT] or str(os.getpid())}
    for name, value in (ours if _going else _outer).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _stop(code: int) -> None:
    """End a replay where its run ended, before anything else can touch the outputs."""
    for worker in getattr(sys.modules.get("multiprocessing"), "active_children", list)():
        worker.kill()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(code)
