"""What this program is, and which files it has opened."""

from __future__ import annotations

import importlib.util
import os
import sys
import threading
import time
from typing import Any

from . import _cells
from ._channel import SOCKET, client

PARENT = "LINEAL_PARENT"
_MOST_FILES = 100_000

_pid, _imported, _watches = os.getpid(), time.time_ns(), not os.environ.get(SOCKET)
_installed = tuple(os.path.join(p, "") for p in (sys.prefix, sys.base_prefix, os.path.dirname(__file__)))
_installed = tuple(p for p in _installed if not os.path.join(os.getcwd(), "").startswith(p))
_opened: dict[str, int] = {}
_written: set[str] = set()
_made: list[str] = []
_modules: set[str] = set()


def _start() -> str:
    """Return the folder in which Python started, which the program may have left since."""
    script, typed = getattr(sys.modules["__main__"], "__file__", None) or "", (getattr(sys, "argv", None) or [""])[0]
    if typed and not os.path.isabs(typed) and script.endswith(os.sep + typed):
        return script[: -len(typed)]
    return os.getcwd()


_dir, _argv = _start(), list(getattr(sys, "argv", []))


def watch() -> None:
    """Note from now on what Python opens. Inside another run, that one sees to it."""
    if _watches:
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" and event != "os.mkdir":
        return
    try:
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if path.endswith(".pyc"):
            path = importlib.util.source_from_cache(path)
    except (TypeError, ValueError, OSError):
        return  # a descriptor, or a folder that is gone
    if path.startswith(_installed) or path in _written and not path.endswith(".py") or len(_opened) >= _MOST_FILES:
        return
    if event == "os.mkdir":
        if len(_made) < _MOST_FILES and not os.path.lexists(path):
            _made.append(path)
    elif not arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        _opened.setdefault(path, time.time_ns())
    elif arguments[2] & (os.O_TRUNC | os.O_EXCL) and len(_written) < _MOST_FILES:
        _written.add(path)


def news() -> dict[str, Any]:
    """Return what has been opened and made since the last call."""
    global _opened, _made
    opened, made, _opened, _made = _opened, _made, {}, []
    _written.clear()  # what one run wrote is an input to the next
    gaps = [f"only the first {_MOST_FILES} files that Python opened were noted"] if len(opened) >= _MOST_FILES else []
    for module in list(sys.modules.values()):
        path = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, type(sys)) else None
        if isinstance(path, str) and os.path.isabs(path) and path not in _modules and not path.startswith(_installed):
            _modules.add(path)
            opened.setdefault(os.path.normpath(path), _imported)
    return {"opened": opened, "made": made, "gaps": gaps}


def _is_spawned() -> bool:
    parent = getattr(sys.modules.get("multiprocessing"), "parent_process", None)
    return parent is not None and parent() is not None


def is_worker() -> bool:
    return os.getpid() != _pid or _is_spawned() or os.environ.get(PARENT, str(_pid)) != str(_pid)


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _arguments() -> list[str]:
    """Return what starts this program again after Python, or nothing if it was typed in."""
    main = sys.modules["__main__"]
    if hasattr(_cells.shell, "kernel") or not _argv or _argv[0] in ("", "-") or "ipykernel" in _argv[0]:
        return []
    if hasattr(sys, "orig_argv") and not _is_spawned():
        return list(sys.orig_argv[1:])
    if main.__spec__ is not None:
        return ["-m", main.__spec__.name.removesuffix(".__main__"), *_argv[1:]]
    return _argv if hasattr(main, "__file__") else []


def describe() -> dict[str, Any]:
    """Return the fields with which a run begins."""
    _cells.watch()
    fields = news()
    if _cells.unseen:
        fields["gaps"].append(
            f"lineal was imported only in cell {_cells.unseen + 1}, so the files that were read before are not known, "
            "and were not captured"
        )
    if not _watches:
        fields["gaps"].append(f"Python had the {SOCKET} of a run that has ended, so its reads were not seen")
    if client.died:
        fields["gaps"].append("the lineal process was started again, and what the program read before is not known")
    fields["program"] = {
        "python": sys.executable,
        "args": _arguments(),
        "cells": _cells.cells,
        "dir": os.path.normpath(getattr(_cells.shell, "starting_dir", None) or _dir),
        "variables": [f"{name}={value}" for name, value in os.environ.items()],
        "worker": is_worker(),
        "thread": not is_main_thread(),
    }
    return fields
