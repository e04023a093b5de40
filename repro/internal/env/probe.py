"""Print which Python this is and where it finds packages.

Run with -S, so that no .pth file or sitecustomize has run yet. Python 2 can
parse this file, and then reports only its version.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]


def skip(*_):  # type: (object) -> None
    """Stand in for the parts of site that run installed code."""


def follow(line):  # type: (str) -> None
    """Add the folders that a .pth line names, as those of `uv run --with` do."""
    import site

    for call in line.split("site.addsitedir(")[1:]:
        folder = call.partition(")")[0]
        if len(folder) > 2 and folder[0] == folder[-1] and folder[0] in "'\"":
            folder = folder[1:-1].replace("\\\\", "\\")
            if folder not in sys.path:
                site.addsitedir(folder)


def main():  # type: () -> None
    path = None
    if hasattr(sys, "implementation"):  # Python 3
        import site

        # .pth files still extend the path, but their import lines do not run.
        vars(site).update(execsitecustomize=skip, execusercustomize=skip)
        vars(site)["exec"] = follow
        standard = sys.path[:]
        if "no-site" not in sys.argv:
            site.main()
        path, sys.path[:] = sys.path[:], standard

    import json

    name = getattr(getattr(sys, "implementation", None), "name", None)
    name = name or vars(sys)["subversion"][0]
    answer = {
        "implementation": {"cpython": "CPython", "pypy": "PyPy"}.get(name, name),
        "version": sys.version.split()[0],
        "abi_flags": getattr(sys, "abiflags", ""),
        "path": path,
        "executable": sys.executable,
        "prefix": sys.prefix,
        "base": getattr(sys, "base_prefix", sys.prefix),
    }
    sys.stdout.write("\nlineal-probe " + json.dumps(answer) + "\n")


main()
