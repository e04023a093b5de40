"""Execute the cells of a recorded run again: python -m lineal JOB.cells.ipynb."""

from __future__ import annotations

import ast
import json
import os
import re
import sys
import tempfile
from typing import Any

from . import _cells


def fill(source: str) -> str:
    """Put each secret back from the variable of its name."""
    return re.sub(r"\{secret:(?:(\w+)\}|:)", lambda m: os.environ.get(m[1], m[0]) if m[1] else "{secret:", source)


def executed_part(shell: Any, source: str, status: str, line: int) -> str:
    """Return a cell that stopped, up to the statement that failed, or before the one that was interrupted."""
    if not line:
        return "pass" if status == "interrupted" else source
    python = shell.transform_cell(source)
    try:
        statements = ast.parse(python).body
    except SyntaxError:
        return source
    ends = [s.end_lineno or 0 for s in statements]
    last = max([end for end in ends if end < line], default=0)
    if status == "failed":
        last = min([end for end in ends if end >= line], default=last)
    return "\n".join(python.split("\n")[:last]) or "pass"


def main(path: str) -> int:
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    class Shell(InteractiveShell):  # type: ignore[misc]
        def enable_gui(self, gui: str | None = None) -> None:
            """Let %matplotlib work with no screen."""

        def ask_exit(self) -> None:
            """A kernel that was asked to exit ran no further cell."""

    with open(path, encoding="utf-8") as file:
        notebook = json.load(file)
    # A replay ends the process at the end of its run, and throws temporary files away.
    with tempfile.TemporaryDirectory() as settings:
        config = Config({"HistoryManager": {"hist_file": ":memory:"}, "InteractiveShell": {"colors": "nocolor"}})
        shell = Shell.instance(config=config, ipython_dir=settings)
        sys.path[0] = ""  # as in a kernel, imports follow the current folder
        _cells.watch()
        for number, cell in enumerate(notebook["cells"], 1):
            source, about = "".join(cell["source"]), cell["metadata"].get("lineal", {})
            status = about.get("status", "ok")
            if about.get("masked"):
                source = fill(source)
            if status in ("failed", "interrupted"):
                source = executed_part(shell, source, status, about.get("line", 0))
            result = shell.run_cell(source if source.strip() else "pass", store_history=True)
            error = result.error_before_exec or result.error_in_exec
            if error is not None and (status in ("ok", "running") or isinstance(error, KeyboardInterrupt)):
                sys.stdout.flush()
                print(f"cell {number} failed: {type(error).__name__}: {error}", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
