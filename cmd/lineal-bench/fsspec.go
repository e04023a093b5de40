package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"lineal/repro/python"
)

// readingAll lists a stored folder and reads each file, and fails unless it got every byte.
// Its arguments make the file system, name the folder, and count the files and bytes.
const readingAll = `%s
sizes = []
for path in fs.find(%q):
    with fs.open(path, "rb") as file:
        sizes.append(len(file.read()))
assert (len(sizes), sum(sizes)) == (%d, %d), (len(sizes), sum(sizes))
`

// fsspec reads the small workload from each tool's own store, with no files on disk. Both
// sides run on DVC's Python, and so on the same fsspec.
func (b *bench) fsspec(ctx context.Context) error {
	dvc, err := exec.LookPath("dvc")
	if err == nil {
		dvc, err = filepath.EvalSymlinks(dvc)
	}
	if err != nil {
		return err
	}
	ours, err := b.workspace(ctx, "fsspec", "lineal init")
	if err != nil {
		return err
	}
	client, data := filepath.Join(b.dir, "check", "client"), filepath.Join(ours.dir, "data")
	ours.programs = map[string]string{lineal: b.programs[lineal], "dvc": dvc, "python": filepath.Join(filepath.Dir(dvc), "python")}
	theirs := ours
	theirs.env = environment(tools[slices.IndexFunc(tools, func(t *tool) bool { return t.name == "dvc" })], b.dir, "")
	ours.env = append(ours.env, "PYTHONPATH="+client, "LINEAL_PROGRAM="+b.programs[lineal])
	if err := errors.Join(python.Install(client), makeSmall(data, b.opts.scale)); err != nil {
		return err
	}
	var bytes int64
	for index := range smallCount(b.opts.scale) {
		info, err := os.Stat(thumbnailPath(data, index))
		if err != nil {
			return err
		}
		bytes += info.Size()
	}
	write := func(name, system string) error {
		return os.WriteFile(filepath.Join(ours.dir, name), fmt.Appendf(nil, readingAll, system, "data", smallCount(b.opts.scale), bytes), 0o666)
	}
	if _, err := theirs.measure(ctx, script{"lineal commit data", "dvc init -q --no-scm", "dvc add -q data"}); err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll(data),
		write("ours.py", "import fsspec\nfs = fsspec.filesystem('lineal')"), write("theirs.py", "import dvc.api\nfs = dvc.api.DVCFileSystem('.')"))
	if err != nil {
		return err
	}
	a, other, err := race(ctx, b.opts.repeats, lap{ours, "python ours.py", nil}, lap{theirs, "python theirs.py", nil})
	if err == nil {
		b.bound("small", "read through fsspec", "as fast as dvc.api", a, other, 1, "ms")
	}
	return err
}
