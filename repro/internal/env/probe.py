"""Print which Python this is and where it finds packages.

Run with -S, so that no .pth file or sitecustomize has run yet. Python 2 can
parse this file, and then reports only its version.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]


def skip(*_):  # type: (object) -> None
    """Stand in for the parts of site that run installed code."""


def main():  # type: () -> None
    path = None
    if hasattr(sys, "implementation"):  # Python 3
        import site

        # .pth files still extend the path, but their import lines do nothing.
        vars(site).update(execsitecustomize=skip, execusercustomize=skip)
        vars(site)["exec"] = skip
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
        "prefixes": [sys.prefix, getattr(sys, "base_prefix", sys.prefix)],
    }
    sys.stdout.write("\nlineal-probe " + json.dumps(answer) + "\n")


main()
