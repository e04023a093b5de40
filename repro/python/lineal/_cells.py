"""The cells that IPython has executed, in order."""

from __future__ import annotations

import re
import sys
from typing import Any

from ._channel import client

cells: list[dict[str, Any]] = []
shell: Any = None
# How many of them ended before this module was there to see what they read.
unseen = 0


def watch() -> None:
    """Take the cells so far from the shell's history, and the rest from its events."""
    global shell, unseen
    if shell is not None or not hasattr(sys.modules.get("IPython"), "get_ipython"):
        return
    shell = sys.modules["IPython"].get_ipython()
    if shell is None:
        return
    history = shell.history_manager
    failures = getattr(history, "exceptions", None)  # from IPython 9 on
    for count, source in enumerate(history.input_hist_raw[1:], 1):
        cells.append({"source": source, "status": "unknown" if failures is None else "ok"})
        if failures and count in failures:
            traceback = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(failures[count]["traceback"]))
            line = re.search(rf"Cell In\[{count}\], line (\d+)", traceback)
            _fail(cells[-1], failures[count]["ename"], int(line[1]) if line else 0)
    if cells:
        cells[-1]["status"], unseen = "running", len(cells) - 1
    client.at = (len(cells), 0)
    shell.events.register("pre_run_cell", _begin)
    shell.events.register("post_run_cell", _end)


def _fail(cell: dict[str, Any], name: str, line: int) -> None:
    cell.update(status="interrupted" if name in ("KeyboardInterrupt", "CancelledError") else "failed", line=line)


def _counts(info: Any) -> bool:
    """What a magic or an editor runs is kept out of the history, and is no cell."""
    return bool(info is not None and info.store_history and info.raw_cell.strip())


def _begin(info: Any) -> None:
    if _counts(info):
        if cells and cells[-1]["status"] == "running":  # an await that is interrupted has no result
            _fail(cells[-1], "CancelledError", 0)
        cells.append({"source": info.raw_cell, "status": "running"})
        client.at = (len(cells), 0)


def _end(result: Any) -> None:
    if result is None or not _counts(result.info) or not cells:
        return
    error = result.error_before_exec or result.error_in_exec
    if error is None:
        cells[-1]["status"] = "ok"
        return
    frame = error.__traceback__
    while frame is not None and frame.tb_frame.f_globals is not shell.user_global_ns:
        frame = frame.tb_next
    _fail(cells[-1], type(error).__name__, frame.tb_lineno if frame else 0)
