"""Writes a DVC project's history, with whichever DVC this Python has.

Usage: dvc_project.py FOLDER begin|continue

DVC 2 begins it, and DVC 3 continues it. Each then runs dvc checkout at the commits that it
made, and writes the files that came out to FOLDER/STEP.json.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from dvc.cli import main

top, step = Path(sys.argv[1]), sys.argv[2]
commits = {}
day = {"begin": 0, "continue": 10}[step]
os.environ["SHELL"] = "/bin/sh"


def dvc(*args):
    assert main(["--quiet", *args]) == 0, args


def git(*args):
    return subprocess.check_output(["git", *args], text=True).strip()


def write(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


def commit(message, author="author-a"):
    global day
    day += 1
    for role in ("AUTHOR", "COMMITTER"):
        os.environ[f"GIT_{role}_NAME"] = author
        os.environ[f"GIT_{role}_EMAIL"] = author + "@example.com"
        os.environ[f"GIT_{role}_DATE"] = f"2021-03-{day:02}T12:00:00+02:00"
    git("add", "--all")
    git("commit", "--quiet", "--message", message)
    commits[message.split("\n")[0]] = git("rev-parse", "HEAD")
    if Path.cwd().name == "project":
        dvc("push")


def start(name):
    (top / name).mkdir(parents=True)
    os.chdir(top / name)
    git("init", "--quiet", "--initial-branch", "master")
    git("config", "user.name", "author-a")
    git("config", "user.email", "author-a@example.com")
    dvc("init")


PIPELINE = """\
stages:
  clean:
    cmd: sh clean.sh
    deps: [clean.sh, data/raw]
    outs: [clean.txt]
  train:
    cmd:
    - sh train.sh
    - echo done
    deps: [train.sh, clean.txt, data/raw/a.csv]
    params: [train.depth]
    outs: [model.bin]
    metrics:
    - metrics.json: {cache: false}
"""

LOOP = """\
  report:
    foreach: ${regions}
    do:
      wdir: reports/${item.folder}
      cmd: cat ../../data/tool.sh > ${key}.txt
      deps: [../../data]
      outs: ["${key}.txt"]
"""

TRAIN = """\
cat clean.txt data/raw/a.csv > model.bin
grep depth params.yaml >> model.bin
echo "{\\"rows\\": $(wc -l < clean.txt), \\"test\\": {\\"loss\\": 0.25}}" > metrics.json
"""


def params(depth):
    write("params.yaml", f"train:\n  depth: {depth}\nregions:\n  north: {{folder: n}}\n")


def begin():
    start("project")
    dvc("remote", "add", "--default", "shelf", "../shelf")
    write("data/raw/a.csv", "id,x\r\n1,2\r\n")
    write("data/raw/deep/b \u00e9.bin", b"\0\r\n\1")
    write("data/raw/empty", "")
    # DVC 2 hashes a block at a time: one CRLF lies across two, and the third is not text.
    block = 1 << 20
    write("big.txt", b"a\r\n" + b"x" * (block - 4) + b"\r\n" + b"y" * (block - 1) + b"\0\r\n")
    write("data/tool.sh", "#!/bin/sh\necho tool\n")
    os.chmod("data/tool.sh", 0o755)
    write("parts/one.txt", "one\n")
    dvc("add", "data/raw", "big.txt", "data/tool.sh", "parts/one.txt")
    commit("first data\n\nFrom the first survey.")
    git("tag", "--annotate", "v1", "--message", "first")

    write("clean.sh", "find data/raw -name '*.csv' | sort | xargs cat | tr -d 'x\\r' > clean.txt\n")
    write("train.sh", TRAIN)
    write("deploy.pem", "not for the store\n")
    write("dvc.yaml", PIPELINE)
    params(3)
    dvc("repro")
    commit("first model", "author-b")
    git("tag", "m1")
    shutil.copy("model.bin", top / "first-model.bin")

    write("data/raw/c.csv", "3,4\n")
    dvc("add", "data/raw")
    commit("more data, with no new model")


def go_on():
    start("registry")
    write("words.txt", "alpha\n")
    dvc("add", "words.txt")
    commit("words")
    commits.clear()
    write(top / "outside.csv", "far,away\n")

    os.chdir(top / "project")
    write("data/raw/d.csv", "5,6\r\n")
    dvc("add", "data/raw")
    params(5)
    dvc("repro")
    commit("second model")
    shutil.copy("model.bin", top / "second-model.bin")

    git("checkout", "--quiet", "-b", "topic/labels")
    write("data/raw/e.csv", "7,8\n")
    dvc("add", "data/raw")
    commit("labels", "author-b")
    git("checkout", "--quiet", "master")
    dvc("checkout", "--force")
    write("data/raw/f.csv", "9,10\n")
    dvc("add", "data/raw")
    commit("fix")
    git("merge", "--quiet", "--no-commit", "--strategy", "ours", "topic/labels")
    write("data/raw/e.csv", "7,8\n")
    dvc("add", "data/raw")
    commit("merge")

    dvc("import", "../registry", "words.txt")
    dvc("import-url", str(top / "outside.csv"), "far.csv")
    dvc("remove", "parts/one.txt.dvc")
    git("rm", "--quiet", "-r", "--cached", "parts")
    write("parts/two.txt", "two\n")
    dvc("add", "parts")
    write("reports/n/README", "reports\n")
    write("dvc.yaml", PIPELINE + LOOP)
    dvc("repro", "--single-item", "report@north")
    commit("imports and a loop")

    # The lock gets a run on data that git never saw, and on a script that changed afterwards.
    git("checkout", "--quiet", "-b", "sloppy")
    write("data/raw/g.csv", "11,12\n")
    kept = Path("data/raw.dvc").read_bytes()
    dvc("repro", "clean")
    write("data/raw.dvc", kept)
    write("clean.sh", "echo changed\n")
    commit("sloppy")
    git("checkout", "--quiet", "master")


OUTPUTS = [
    *("data/raw", "big.txt", "data/tool.sh", "clean.txt", "model.bin", "metrics.json"),
    *("words.txt", "far.csv", "reports/n/north.txt", "parts/one.txt", "parts"),
]


def checked_out(revision):
    git("checkout", "--quiet", "--force", revision)
    git("clean", "--quiet", "-dfx", "--exclude", ".dvc")
    dvc("checkout", "--force")
    found = {}
    for name in OUTPUTS:
        out = Path(name)
        if not out.exists() or name.startswith("parts") and not Path(name + ".dvc").exists():
            continue
        found[name] = {
            str(f.relative_to(out)): hashlib.sha256(f.read_bytes()).hexdigest()
            + (" executable" if f.stat().st_mode & 0o100 else "")
            for f in (out.rglob("*") if out.is_dir() else [out])
            if f.is_file()
        }
    return found


{"begin": begin, "continue": go_on}[step]()
result = {name: {"commit": id, "outputs": checked_out(id)} for name, id in commits.items()}
checked_out("master")
(top / (step + ".json")).write_text(json.dumps(result))
