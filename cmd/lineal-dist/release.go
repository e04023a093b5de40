package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	ownLicence  = "Apache-2.0"
	noticesName = "THIRD_PARTY_NOTICES.txt"
	summary     = "dataset versions, lineage and replays on object storage"
	description = `lineal takes content-addressed snapshots of data, code and environments,
links them to runs and models in a lineage graph, and replays any past run.
It needs no server: a team shares a folder or an S3 bucket.`
)

// A release is what the packages of every target share.
type release struct {
	version    version
	time       time.Time // of every file in a package
	maintainer string
	stampable  bool
	project    pyproject

	licence, manPage []byte
	completions      map[string][]byte // by shell
	manual, client   []file
}

// A port is a release for one target.
type port struct {
	*release
	target
	program    []byte
	components []component
}

func (p *port) packages() ([]file, error) {
	writers := []func() (file, error){p.archive, p.wheel}
	if p.os == "linux" {
		writers = append(writers, p.deb)
	}
	var packages []file
	for _, write := range writers {
		f, err := write()
		if err != nil {
			return nil, err
		}
		packages = append(packages, f)
	}
	return packages, nil
}

// readRelease fills in all that needs no build.
func readRelease(ctx context.Context, root string, opts options, targets []target) (*release, error) {
	c, err := readCheckout(ctx, root)
	if err != nil {
		return nil, err
	}
	r := &release{stampable: c.stampable}
	python := filepath.Join(root, "repro", "python")
	if r.project, err = readPyproject(filepath.Join(python, "pyproject.toml")); err != nil {
		return nil, err
	}
	if r.version, err = chooseVersion(opts.version, r.project.text("project", "version"), c); err != nil {
		return nil, err
	}
	if r.time, err = chooseTime(os.Getenv("SOURCE_DATE_EPOCH"), c); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(targets, func(t target) bool { return t.os == "linux" }) {
		if r.maintainer, err = chooseMaintainer(ctx, root, opts.maintainer); err != nil {
			return nil, err
		}
	}
	if r.licence, err = os.ReadFile(filepath.Join(root, "LICENSE")); err != nil {
		return nil, err
	}
	if r.manual, err = readFiles(root, "README.md", "docs/*.md", "docs/*.png", "docs/*.svg"); err != nil {
		return nil, err
	}
	r.client, err = readFiles(python, "lineal/*.py", "lineal/py.typed")
	return r, err
}

// chooseTime returns a time that the zip format can hold.
func chooseTime(epoch string, c checkout) (time.Time, error) {
	earliest := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	at := c.time
	if epoch != "" {
		seconds, err := strconv.ParseUint(epoch, 10, 32)
		if err != nil {
			return at, fmt.Errorf("SOURCE_DATE_EPOCH is %q; set it to seconds since 1970, or unset it", epoch)
		}
		at = time.Unix(int64(seconds), 0).UTC()
	}
	if at.Before(earliest) {
		return earliest, nil
	}
	return at, nil
}

var maintainerForm = regexp.MustCompile(`^[^\s<>][^\r\n<>]* <[^\s<>@]+@[^\s<>@]+>$`)

func chooseMaintainer(ctx context.Context, root, given string) (string, error) {
	if given == "" {
		name, noName := git(ctx, root, "config", "user.name")
		address, noAddress := git(ctx, root, "config", "user.email")
		if noName != nil || noAddress != nil {
			return "", errors.New("a .deb names its maintainer; pass -maintainer 'NAME <ADDRESS>', or set git's user.name and user.email")
		}
		given = name + " <" + address + ">"
	}
	if !maintainerForm.MatchString(given) {
		return "", fmt.Errorf("%q is not a name and a mail address; pass -maintainer 'NAME <ADDRESS>'", given)
	}
	return given, nil
}

func readFiles(dir string, patterns ...string) ([]file, error) {
	var files []file
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			files = append(files, file{name: name, data: data})
		}
	}
	return files, nil
}
