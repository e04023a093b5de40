"""Record runs and read dataset versions, through the lineal program.

Start at `run` and `open`. With fsspec installed, any library that uses it reads lineal:// URLs.
"""

from . import _cells, _program
from ._channel import Error
from ._file import open
from ._run import Run, log_predictions, run

__all__ = ["Error", "Run", "log_predictions", "open", "run"]

_program.watch()
_cells.watch()
