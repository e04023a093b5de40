package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"lineal/snapshot"
)

const (
	opImport = "import"

	// One entry takes up to roundItems items, or fewer once they have roundFiles files. It
	// saves what it has read after roundTime, which is the most that a kill can waste.
	roundItems = 256
	roundFiles = 20_000
	roundTime  = 30 * time.Second

	// namedFailures is how many files of one item are reported by name.
	namedFailures = 100

	maxDepth, maxName = 200, 1024
)

// An item is some files, and the records that go with them.
type item struct {
	name  string
	files func(context.Context) ([]File, error)
	// add is called once root is stored or something has failed, maybe several times. Done
	// follows if the records are committed, and nothing failed.
	add  func(context.Context, *snapshot.Tx) error
	done func()

	listed []File
	root   snapshot.Node
	failed []failure
}

type failure struct {
	file string
	why  error
}

// store stores the items in order.
func (x *Importer) store(ctx context.Context, items []*item) error {
	for len(items) > 0 {
		n := 0
		for files := 0; n < min(len(items), roundItems) && files < roundFiles; n++ {
			items[n].list(ctx)
			files += len(items[n].listed)
		}
		for whole := false; !whole; {
			var err error
			if whole, err = x.round(ctx, items[:n]); err != nil {
				return err
			}
		}
		for _, it := range items[:n] {
			x.report(it)
		}
		items = items[n:]
	}
	return context.Cause(ctx)
}

func (it *item) list(ctx context.Context) {
	files, err := it.files(ctx)
	if err == nil {
		err = checkPaths(files)
	}
	if it.listed = files; err != nil {
		it.listed, it.failed = nil, []failure{{why: err}}
	}
}

// checkPaths refuses files that are not exactly one file or one folder.
func checkPaths(files []File) error {
	if len(files) == 1 && files[0].Path == "" {
		return nil
	}
	taken := make(map[string]bool, len(files))
	for _, f := range files {
		if f.Path == "." || !fs.ValidPath(strings.ToValidUTF8(f.Path, "?")) || strings.ContainsRune(f.Path+f.Link, 0) || strings.Count(f.Path, "/") > maxDepth {
			return fmt.Errorf("%q is not a safe path for a file in it", f.Path)
		}
		for part := range strings.SplitSeq(f.Path, "/") {
			if len(part) > maxName {
				return fmt.Errorf("%q has a name above the limit of %d bytes", f.Path, maxName)
			}
		}
		if taken[f.Path] {
			return fmt.Errorf("it lists %q twice", f.Path)
		}
		taken[f.Path] = true
	}
	for _, f := range files {
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			if taken[dir] {
				return fmt.Errorf("it lists %q as both a file and a folder", dir)
			}
		}
	}
	return nil
}

// round adds one entry. It reports whether that has the items, or only some of their files.
func (x *Importer) round(ctx context.Context, items []*item) (whole bool, err error) {
	var read snapshot.Node
	err = x.Repo.Update(ctx, opImport, func(tx *snapshot.Tx) (err error) {
		if whole, err = x.fetch(ctx, tx, items); err != nil {
			return err
		}
		for i := 0; i < len(items) && whole && err == nil; i++ {
			err = x.build(tx, items[i])
		}
		if err == nil {
			read, err = x.objects.storeFresh(ctx, tx)
		}
		return err
	}, func(tx *snapshot.Tx) (err error) {
		if read.Size > 0 {
			err = tx.Add(ctx, &snapshot.Record{Kind: kindObjects, Keeps: []snapshot.Keep{snapshot.KeepOf(read)}}, objectsBody{x.tool, read.ID}, "")
		}
		for i := 0; i < len(items) && whole && err == nil; i++ {
			err = items[i].add(ctx, tx)
		}
		return err
	})
	x.objects.fresh = nil
	return whole, err
}

// build gives an item its root, if every one of its files is stored.
func (x *Importer) build(tx *snapshot.Tx, it *item) (err error) {
	if it.failed != nil {
		return nil
	}
	nodes := make(map[string]snapshot.Node, len(it.listed))
	for _, f := range it.listed {
		name := nameOf(f.Object)
		n, known := x.objects.node(name)
		switch why := x.objects.failed[name]; {
		case f.Link != "":
			n = snapshot.LinkTo(f.Link)
		case why != nil || !known:
			it.failed = append(it.failed, failure{f.Path, why})
		case f.Executable:
			n.Type = snapshot.Executable
		}
		nodes[f.Path] = n
	}
	var single bool
	if it.root, single = nodes[""]; !single && it.failed == nil {
		it.root, err = tx.Build(nodes)
	}
	return err
}

func (x *Importer) report(it *item) {
	if it.listed = nil; it.failed == nil {
		it.done()
	}
	for i, f := range it.failed {
		if i == namedFailures {
			x.Miss(it.name, fmt.Errorf("%d more of its files could not be read", len(it.failed)-i))
			break
		} else if f.why == nil {
			f.why = errors.New("it was not read")
		}
		x.miss(it.name, f.file, f.why)
	}
}
