package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot"
)

// kindObjects is the kind of record that says which file each of a tool's objects was.
const kindObjects = "imported objects"

type objectsBody struct {
	Tool string      `json:"tool"`
	List snapshot.ID `json:"list"`
}

const (
	// Workers is how many reads of a source go on at once.
	Workers = 8

	lineSize    = len(objectName{}) + len(snapshot.ID{}) + 8
	maxListSize = 1 << 30
)

// An objectName is the start of the hash of a File's Object.
type objectName [16]byte

func nameOf(object string) objectName {
	key := Key("object", object)
	return objectName(key[:])
}

type object struct {
	id   snapshot.ID
	size int64
}

// objects remembers what has been read, by this import and by earlier ones in any clone.
type objects struct {
	mu     sync.Mutex
	known  map[objectName]object
	failed map[objectName]error
	// fresh lists those that no record has yet.
	fresh []byte
}

func (o *objects) node(name objectName) (snapshot.Node, bool) {
	found, ok := o.known[name]
	return snapshot.Node{Type: snapshot.File, ID: found.id, Size: found.size, Files: 1}, ok
}

func (o *objects) load(ctx context.Context, repo *snapshot.Repository, tool string) error {
	o.known, o.failed = map[objectName]object{}, map[objectName]error{}
	for record, err := range repo.Records(ctx, kindObjects) {
		if err != nil {
			return err
		}
		var body objectsBody
		if json.Unmarshal(record.Body, &body) != nil || body.Tool != tool {
			continue
		}
		list, _ := repo.ReadFile(ctx, body.List, maxListSize) // without it, they are read again
		for ; len(list) >= lineSize; list = list[lineSize:] {
			o.known[objectName(list)] = object{snapshot.ID(list[len(objectName{}):]), int64(binary.LittleEndian.Uint64(list[lineSize-8:]))}
		}
	}
	return nil
}

func (o *objects) storeFresh(ctx context.Context, tx *snapshot.Tx) (snapshot.Node, error) {
	if len(o.fresh) == 0 {
		return snapshot.Node{}, nil
	}
	return tx.Store(ctx, bytes.NewReader(o.fresh))
}

// lacking returns one file for each object of the items that the store does not have.
func (x *Importer) lacking(ctx context.Context, tx *snapshot.Tx, items []*item) (files []*File, err error) {
	var away []*File
	var nodes []snapshot.Node
	seen := map[objectName]bool{}
	for _, it := range items {
		for i := range it.listed {
			f := &it.listed[i]
			if x.objects.known == nil {
				if err := x.objects.load(ctx, x.Repo, x.tool); err != nil {
					return nil, err
				}
			}
			name := nameOf(f.Object)
			if f.Link != "" || seen[name] || x.objects.failed[name] != nil {
				continue
			}
			seen[name] = true
			if n, known := x.objects.node(name); !known {
				files = append(files, f)
			} else if held, err := tx.Reuse(ctx, n); err != nil {
				return nil, err
			} else if !held {
				away, nodes = append(away, f), append(nodes, n)
			}
		}
	}
	// What another clone read is on a remote, unless gc has taken it.
	if len(nodes) > 0 && tx.Keep(ctx, nodes...) != nil {
		files = append(files, away...)
	}
	return files, nil
}

// fetch reads what the items lack, and reports whether there was time to try it all.
func (x *Importer) fetch(ctx context.Context, tx *snapshot.Tx, items []*item) (whole bool, err error) {
	files, err := x.lacking(ctx, tx, items)
	if len(files) == 0 || err != nil {
		return true, err
	}
	progress, done := x.Repo.Options().Progress("importing", 0)
	defer done()
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(Workers)
	now := x.Repo.Options().Now
	for began := now(); len(files) > 0 && reading.Err() == nil; {
		f := files[0]
		group.Go(func() error { return x.read(reading, tx, f, progress) })
		if files = files[1:]; now().Sub(began) > roundTime {
			break
		}
	}
	return len(files) == 0, errors.Join(group.Wait(), context.Cause(ctx))
}

// read stores the first sound copy of a file. It fails only if the store does.
func (x *Importer) read(ctx context.Context, tx *snapshot.Tx, f *File, progress func(int64)) error {
	o, name := &x.objects, nameOf(f.Object)
	var reasons []error
	for _, open := range f.Copies {
		body, err := open(ctx)
		if err != nil {
			reasons = append(reasons, err)
			continue
		}
		source := &watched{Reader: body, progress: progress}
		n, err := tx.Store(ctx, source)
		if body.Close(); source.err != nil {
			reasons = append(reasons, source.err)
			continue
		} else if err != nil {
			return err
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		o.known[name], o.fresh = object{n.ID, n.Size}, binary.LittleEndian.AppendUint64(append(o.fresh, slices.Concat(name[:], n.ID[:])...), uint64(n.Size))
		x.result.Objects, x.result.Bytes = x.result.Objects+1, x.result.Bytes+n.Size
		return nil
	}
	if ctx.Err() != nil {
		return nil // the cause is reported, and is no fault of this file
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failed[name] = errors.Join(reasons...)
	return nil
}

// A watched reader tells a failure of the source from one of the store.
type watched struct {
	io.Reader
	progress func(int64)
	err      error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if w.progress(int64(n)); err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}
