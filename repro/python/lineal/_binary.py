"""Where the lineal program is."""

from __future__ import annotations

import os

_NAME = "lineal.exe" if os.name == "nt" else "lineal"
_site = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def carried() -> str | None:
    """Return the program that came in one wheel with this client, which need not be on PATH.

    The installer's record says where it went, whatever the layout of the environment.
    """
    try:
        for folder in os.listdir(_site):
            if folder.startswith("lineal-") and folder.endswith(".dist-info"):
                with open(os.path.join(_site, folder, "RECORD"), encoding="utf-8") as record:
                    paths = [line.rsplit(",", 2)[0] for line in record]
                for path in paths:
                    if os.path.basename(path) == _NAME:
                        return _installed(path)
    except OSError:
        pass  # a client that no installer put here
    return None


def _installed(recorded: str) -> str | None:
    # "pip install --target" moves the scripts' folder after it has written the record.
    moved = os.path.join(os.path.basename(os.path.dirname(recorded)), _NAME)
    places = (os.path.normpath(os.path.join(_site, path)) for path in (moved, recorded))
    return next((place for place in places if os.path.isfile(place)), None)
