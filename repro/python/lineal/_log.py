"""A copy of what Python prints, for the runs that are going on."""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any

from ._channel import MAX_DATA, Error, client


class Log:
    def __init__(self, run: str) -> None:
        self._run, self._text, self._sent = run, bytearray(), 0.0
        self._sending = threading.Lock()

    def start(self) -> None:
        _logs.append(self)
        client.holding = True
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is not None and not isinstance(getattr(sys, name), _Tee):
                _replace(name, _Tee(getattr(sys, name)))

    def add(self, text: str) -> None:
        self._text += text.encode("utf-8", "replace")
        # Printing never waits for another thread, nor for the code that a signal handler interrupted.
        if (len(self._text) >= 64 << 10 or time.monotonic() > self._sent + 1) and self._sending.acquire(False):
            try:
                self._send()
            finally:
                self._sending.release()

    def _send(self) -> None:
        self._sent = time.monotonic()
        while self._text:
            part = bytes(self._text[:MAX_DATA])
            del self._text[: len(part)]
            with contextlib.suppress(Error):  # the end of the run reports a lineal that is gone
                client.call("log", part, run=self._run)

    def stop(self) -> None:
        if self in _logs:
            _logs.remove(self)
        for name in () if _logs else ("stdout", "stderr"):
            if isinstance(getattr(sys, name), _Tee):
                _replace(name, getattr(sys, name).stream)
        self._send()
        client.holding = bool(_logs)


def _replace(name: str, stream: Any) -> None:
    """Replace a stream of sys, and the same one in each handler of logging."""
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", ()):
            if vars(handler).get("stream") is getattr(sys, name):
                vars(handler)["stream"] = stream
    setattr(sys, name, stream)


class _Tee:
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> Any:
        written = self.stream.write(text)
        for log in list(_logs):
            log.add(text)
        return written

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "stream"), name)


_logs: list[Log] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_logs.clear)
